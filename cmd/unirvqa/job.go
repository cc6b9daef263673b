package main

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/cachedir"
	"unirvqa.io/unirvqa/runtime/job"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
)

// terminationLog is where the kubelet looks for a container's last words.
const terminationLog = "/dev/termination-log"

func jobCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:       "job import|check|build|gate",
		Short:     "Do the work of one of the operator's Jobs",
		Long:      "Do the work that $" + jobspec.Env + " describes, and write the result to the store at $" + artifact.EnvURL + ".",
		Hidden:    true,
		ValidArgs: []string{"import", "check", "build", "gate"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := runJob(cmd, args[0], dir)
			if err == nil {
				return nil
			}
			// Only a pod has this file.
			if log, openErr := os.OpenFile(terminationLog, os.O_WRONLY|os.O_TRUNC, 0); openErr == nil {
				_, _ = log.WriteString(err.Error())
				_ = log.Close()
			}
			if failure, ok := errors.AsType[*jobspec.Failure](err); ok && failure.Permanent {
				cmd.PrintErrln("unirvqa:", err)
				os.Exit(jobspec.ExitPermanent)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "work-dir", jobspec.WorkDir, "a writable folder")
	return cmd
}

func runJob(cmd *cobra.Command, kind, dir string) error {
	store, err := artifact.FromEnv()
	if err != nil {
		return err
	}
	// The root is read-only, so whatever looks for a place to write is sent to dir.
	for name, value := range map[string]string{
		"TMPDIR": dir, "HOME": dir, "HF_HOME": filepath.Join(dir, "hub"), cachedir.Env: filepath.Join(dir, "cache"),
	} {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	number := func(name string) int64 {
		n, _ := strconv.ParseInt(os.Getenv(name), 10, 64) // zero if the pod does not say
		return n
	}
	pod := job.Pod{Shard: int(number("JOB_COMPLETION_INDEX")), Memory: number(jobspec.EnvMemory), Disk: number(jobspec.EnvDisk)}
	return job.Run(cmd.Context(), kind, os.Getenv(jobspec.Env), job.Options{Store: store, Dir: dir, Log: cmd.ErrOrStderr(), Pod: pod})
}
