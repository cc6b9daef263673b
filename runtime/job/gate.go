package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/job/jobspec"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/release"
)

func (j *job) gate(ctx context.Context, spec *jobspec.Gate) (*jobspec.GateResult, error) {
	dir := j.path("questions")
	if _, err := j.download(ctx, spec.Questions, dir); err != nil {
		return nil, fmt.Errorf("the golden questions: %w", err)
	}
	// A mistake in the questions is named by the paths that their author knows.
	mistake := func(err error) error {
		return permanent(jobspec.ReasonGateError, errors.New(strings.ReplaceAll(err.Error(), dir+string(filepath.Separator), "")))
	}
	questions, err := eval.Load(filepath.Join(dir, filepath.FromSlash(spec.File)))
	if err != nil {
		return nil, mistake(err)
	}
	releases := []release.Release{spec.Candidate}
	if spec.Baseline != nil {
		releases = append(releases, *spec.Baseline)
	}
	reports := make([]*eval.Report, 2)
	for i, r := range releases {
		err := j.withEngine(ctx, r, func(engine *answer.Engine) (err error) {
			asked := false
			reports[i], err = eval.Run(ctx, questions, engine.Answer, eval.Options{Settings: r.Settings, Progress: func(done, total int) {
				asked = true
				j.progress.set("asking", i*total+done, len(releases)*total)
			}})
			if err != nil && !asked { // Run checks every question and photo first
				return mistake(err)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return compare(reports[0], reports[1]), nil
}

// withEngine keeps a release open while use runs, so only one is in memory.
func (j *job) withEngine(ctx context.Context, r release.Release, use func(*answer.Engine) error) error {
	m, err := j.openModel(ctx, r.Model)
	if err != nil {
		return err
	}
	defer m.Close()
	indexes := make([]*knowledge.Index, len(r.Indexes))
	for i, x := range r.Indexes {
		dir := j.path("trees", artifact.Hex(x.Tree))
		if err := j.store.Download(ctx, x.Tree, dir); err != nil {
			return fmt.Errorf("the index of %s: %w", x.Name, err)
		}
		if indexes[i], err = knowledge.Open(dir); err != nil {
			return err
		}
		defer indexes[i].Close()
	}
	engine, err := answer.New(ctx, m, indexes)
	if err != nil {
		return err
	}
	return use(engine)
}

func scores(r *eval.Report) jobspec.Scores {
	return jobspec.Scores{ExactMatch: r.ExactMatch, VQAScore: r.VQAScore, TokenF1: r.TokenF1}
}

// compare lists the questions that lost on any metric, the largest loss first.
// With no baseline, it lists those answered wrongly.
func compare(candidate, baseline *eval.Report) *jobspec.GateResult {
	result := &jobspec.GateResult{Questions: candidate.Questions, Candidate: scores(candidate)}
	if baseline != nil {
		result.Baseline = new(scores(baseline))
	}
	losses := map[string]float64{}
	for i, row := range candidate.Rows {
		worse := jobspec.Regression{ID: row.ID, Question: row.Question, Now: row.Result.Answer}
		now, was := scores(eval.Summarize(candidate.Rows[i:i+1])), jobspec.Scores{ExactMatch: 1}
		if baseline != nil {
			was, worse.Was = scores(eval.Summarize(baseline.Rows[i:i+1])), baseline.Rows[i].Result.Answer
		}
		if loss := max(was.ExactMatch-now.ExactMatch, was.VQAScore-now.VQAScore, was.TokenF1-now.TokenF1); loss > 0 {
			result.Worse, losses[row.ID] = append(result.Worse, worse), loss
		}
	}
	slices.SortStableFunc(result.Worse, func(a, b jobspec.Regression) int { return cmp.Compare(losses[b.ID], losses[a.ID]) })
	result.WorseCount = len(result.Worse)
	return result
}
