package docs

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"unirvqa.io/unirvqa/runtime/cachedir"
	"unirvqa.io/unirvqa/runtime/model/modeltest"
	"unirvqa.io/unirvqa/runtime/onnx/library"
)

// workshop is what the pages share: the programs, the tiny model, and an API
// server that has the operator's manifest but runs no pods.
type workshop struct {
	root, bin, model string
	kubeconfig       []byte
	env              []string
}

func newWorkshop(t *testing.T) *workshop {
	w := &workshop{root: modeltest.Path(), bin: t.TempDir(), model: modeltest.Path("testdata", "tiny")}
	output := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir, cmd.Stderr = w.root, t.Output()
		out, err := cmd.Output()
		require.NoError(t, err, args)
		return strings.TrimSpace(string(out))
	}
	output("go", "build", "-o", w.bin, "./cmd/unirvqa", "./cmd/kubectl-unirvqa")
	onnxRuntime, err := library.Path(t.Context(), false, t.Output())
	require.NoError(t, err)

	assets := output("hack/tool.sh", "envtest")
	log.SetLogger(logr.Discard())
	cluster := envtest.Environment{BinaryAssetsDirectory: assets, ControlPlaneStartTimeout: patience}
	_, err = cluster.Start()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, cluster.Stop()) })
	w.kubeconfig = cluster.KubeConfig
	w.env = append(os.Environ(), "PATH="+w.bin+":"+assets+":"+os.Getenv("PATH"), library.Env+"="+onnxRuntime, "HF_HUB_OFFLINE=1", "no_proxy=*")
	w.env = append(w.env, cachedir.Env+"="+t.TempDir(), "STOCK="+stock(t))

	s := w.shell(t)
	s.bash("kubectl apply -f config/install.yaml && kubectl wait --for=condition=Established crd --all")
	s.bash("kubectl -n unirvqa-system create secret generic unirvqa-signing-key")
	return w
}

const patience = 3 * time.Minute

// stock writes the workbook that documents.md maps.
func stock(t *testing.T) string {
	book, path := excelize.NewFile(), filepath.Join(t.TempDir(), "stock.xlsx")
	require.NoError(t, errors.Join(
		book.SetSheetName("Sheet1", "Collection"),
		book.SetSheetRow("Collection", "A1", &[]string{"Inv. No", "Name", "Room", "Foto 2"}),
		book.SetSheetRow("Collection", "A2", &[]string{"17", "Valve", "Hall", "bv-615.jpg"}),
		book.SaveAs(path), book.Close()))
	return path
}

// usersFiles makes the files that the manual supposes its reader to have.
const usersFiles = `
cp -R "$ROOT"/{examples,config,charts} .
mkdir -p bin/models run manuals photos
ln -s "$(command -v unirvqa)" bin
cp examples/zoo/photos/raccoon.jpg photo.jpg
cp examples/parts/photos/valve.jpg part.jpg
cp examples/parts/knowledge/catalogue.csv parts.csv
cp examples/parts/knowledge/*.jpg examples/zoo/photos/* photos
cp -R examples/zoo/knowledge guides
cp -R examples/zoo/knowledge notes
cp "$ROOT/runtime/document/testdata/libreoffice.docx" examples/zoo/knowledge/* manuals
cp "$STOCK" stock.xlsx
head -n 3 examples/zoo/questions.jsonl | tee questions.jsonl > test.jsonl
echo '{"id": "1", "text": "Owls eat mice."}' | gzip > facts.jsonl.gz
printf 'kid,text\n1,Owls eat mice.\n' > corpus.csv
printf 'head\trelation\ttail\nraccoon\teats\tcrayfish\n' > triples.tsv
cp -R "$ROOT/testdata/kbcen" bin/models
cp -R "$ROOT/testdata/unified/siglip-t5" run/model
sed 's|"photos/|"../photos/|' questions.jsonl > run/validation.jsonl
`

// shell runs one page's commands, in a folder and a namespace of its own.
type shell struct {
	*workshop
	t                *testing.T
	dir              string
	env              []string
	files, namespace sync.Once
	// address is that of the page's latest server, and stop ends it.
	address string
	stop    func()
}

func (w *workshop) shell(t *testing.T) *shell {
	private := t.TempDir()
	kubeconfig := filepath.Join(private, "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, w.kubeconfig, 0o600))
	s := &shell{workshop: w, t: t, dir: t.TempDir(), stop: func() {}}
	s.env = append(append(s.env, w.env...), "ROOT="+w.root, "KUBECONFIG="+kubeconfig, "KUBECACHEDIR="+private,
		"VARIABLES="+filepath.Join(private, "variables"))
	t.Cleanup(func() { s.stop() })
	return s
}

var (
	takesModel = regexp.MustCompile(`(?m)(^|[|(] *)((?:bin/)?unirvqa (?:ask|index|search|eval|dataset|serve))( |$)`)
	preset     = regexp.MustCompile(`(import|inspect|--model) base\b`)
	serves     = regexp.MustCompile(`^(bin/)?unirvqa serve\b`)
	usual      = regexp.MustCompile(`(127\.0\.0\.1|localhost):8080`)
	deletes    = regexp.MustCompile(`^kubectl .*\bdelete `)
	comment    = regexp.MustCompile(` +(# [^'"]*|&)$`)
)

// withTinyModel puts a tiny model in place of the default. A flag that the command gives comes later, and so wins.
func (s *shell) withTinyModel(command string) string {
	model := s.model
	switch {
	case strings.Contains(command, "unirvqa eval diff "): // it runs none
		return command
	case strings.Contains(command, " --graph "):
		model = "bin/models/kbcen"
	}
	return takesModel.ReplaceAllString(preset.ReplaceAllString(command, "$1 "+model), "$1$2 --model "+model+"$3")
}

// run does a command of the manual.
func (s *shell) run(command string) {
	s.t.Helper()
	s.t.Log(command)
	command = comment.ReplaceAllString(command, "")
	if strings.HasSuffix(command, "--help") {
		s.bash("set +u; " + command)
		return
	}
	if strings.Contains(command, "kubectl") {
		s.namespace.Do(func() {
			s.bash(fmt.Sprintf(`kubectl create namespace %[1]s && kubectl config set-context --current --namespace %[1]s
				kubectl apply -f config/samples && kubectl create deployment zoo --image none`, "page-"+strings.ToLower(rand.Text())))
		})
	}
	command = s.withTinyModel(command)
	switch {
	case serves.MatchString(command):
		s.serve(command)
	case deletes.MatchString(command): // the other pages need the installation
		s.bash(command + " --dry-run=server")
	default:
		s.bash(usual.ReplaceAllString(command, cmp.Or(s.address, "no-server.invalid")))
	}
}

// command keeps the variables that a script sets for the next. A refused request fails it.
func (s *shell) command(ctx context.Context, script string) *exec.Cmd {
	s.files.Do(func() { script = usersFiles + script })
	cmd := exec.CommandContext(ctx, "bash", "-aeuo", "pipefail", "-c", `
curl() { command curl --silent --show-error --fail-with-body "$@"; }
if [ -e "$VARIABLES" ]; then . "$VARIABLES"; fi
`+script+`
status=$?
declare -p $(compgen -e | grep -v -E '^(BASH|E?UID$|PPID$|SHELLOPTS$)') > "$VARIABLES"
exit $status`)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.dir, s.env, patience
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

func (s *shell) bash(script string) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	out, err := s.command(ctx, script).CombinedOutput()
	require.NoError(s.t, err, "%s\n%s", script, out)
}

// serve leaves a server running on a free port, in place of the page's last.
func (s *shell) serve(command string) {
	s.t.Helper()
	s.stop()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	cmd := s.command(ctx, "exec "+command+" --listen 127.0.0.1:0")
	stderr, err := cmd.StderrPipe()
	require.NoError(s.t, err)
	cmd.Stdout = cmd.Stderr
	require.NoError(s.t, cmd.Start())
	s.stop = sync.OnceFunc(func() { cancel(); _ = cmd.Wait() })
	var said string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		said += lines.Text() + "\n"
		if at := regexp.MustCompile(`serving release .* at https?://([\d.:]+)`).FindStringSubmatch(lines.Text()); at != nil {
			s.address = at[1]
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return
		}
	}
	s.t.Fatalf("%s\n%s", command, said)
}
