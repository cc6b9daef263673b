package docs

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// notRun says what a command would need. Where it is one of ours, or kubectl's,
// its flags are still checked, and make's target must exist.
var notRun = map[string]string{
	`^make `:                           "a build of its own; .ci/run has the targets that CI can afford",
	`^go (run|test) `:                  "minutes, or public data",
	`^(docker|helm|kind) `:             "that program, and for a build, a registry",
	`^(pip|accelerate|unirvqa-train) `: "PyTorch; trainer/tests runs the like, and checks these flags",
	`^(tar|export) .*unirvqa-linux`:    "an archive; test/dist unpacks one",
	`example\.org|s3://`:               "a server of the user's",
	`--device cuda`:                    "a GPU",
	`OpenEnded_mscoco|--predictions`:   "a benchmark's files, or the trainer's output",
	`^kubectl .*(wait|port-forward|logs|unirvqa (ask|open|rollback)) |^kubectl .* --wait|/default/zoo/|status\.history\[|\$previous`: "the operator; test/e2e runs the like",
	`^kubectl .*(argocd|config/monitoring)`: "another project's installation",
}

// isCommand tells a command from the output, URLs and diagrams that indented blocks also hold.
var isCommand = regexp.MustCompile(`^((bin/)?unirvqa(-train)?|kubectl|curl|make|go|docker|helm|pip|echo|printf|sed|cat|mkdir|cp|export) `)

// continued matches a line that the next one goes on from.
var continued = regexp.MustCompile(`[\\|]$`)

var hereDocument = regexp.MustCompile(`<<-? ?'?(\w+)`)

// commands cuts a piece of code into its shell commands.
func (c code) commands() (commands []string) {
	if c.language != "sh" && (c.language != "" && c.language != span || !isCommand.MatchString(c.text)) {
		return nil
	}
	var command string
	for line := range strings.Lines(c.text) {
		command += line
		line = strings.TrimSpace(line)
		if here := hereDocument.FindStringSubmatch(command); here != nil && line != here[1] || continued.MatchString(line) {
			continue
		}
		if command = strings.TrimSpace(command); command != "" && command[0] != '#' {
			commands = append(commands, command)
		}
		command = ""
	}
	return commands
}

// placeholder is a word in capitals, which stands for something of the user's.
var placeholder = regexp.MustCompile(` [A-Z]{2,}\b|\.\.\.`)

// runnable says that a command is whole, and needs nothing that the test lacks. In
// running text, only kubectl's commands on an object are whole.
func runnable(c code, command string) bool {
	for pattern := range notRun {
		if regexp.MustCompile(pattern).MatchString(command) {
			return false
		}
	}
	return c.language != span || regexp.MustCompile(`^kubectl .*(\bvqa| -f config| create .*--from)`).MatchString(command) && !placeholder.MatchString(command)
}

// firstProgram is a command without what the shell would do with its output.
var firstProgram = regexp.MustCompile(`(?s)^(.*?)( +[|>&#].*)?$`)

// check does what can be done for a command without running it.
func (s *shell) check(command string) {
	command = firstProgram.FindStringSubmatch(command)[1]
	switch program, _, _ := strings.Cut(strings.TrimPrefix(command, "bin/"), " "); program {
	case "unirvqa", "kubectl":
		// A flag that is named for its own sake takes the first as its value.
		s.run(command + " --help --help")
	case "make":
		s.run("make --dry-run -C " + s.root + strings.TrimPrefix(command, "make"))
	case "go":
		for _, folder := range regexp.MustCompile(` \./\S+`).FindAllString(command, -1) {
			assert.DirExists(s.t, root+"/"+strings.TrimSuffix(folder[1:], "/..."), command)
		}
	}
}

func TestCommandsRun(t *testing.T) {
	w := newWorkshop(t)
	for _, p := range manual(t) {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			s := w.shell(t)
			for _, c := range p.code {
				for _, command := range c.commands() {
					if runnable(c, command) {
						s.run(command)
					} else if c.language != span || strings.Contains(command, " -") || !strings.HasPrefix(command, "kubectl") {
						s.check(command)
					}
				}
			}
		})
	}
}
