package dataset

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/concept"
	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/grounding"
	"unirvqa.io/unirvqa/runtime/lexicon"
)

// The files that a dataset for a kbcen model has in place of PassagesFile.
const (
	PartsFile  = "parts.json"
	PhotosFile = "photos.jsonl"
	DrillsFile = "drills.jsonl"
)

// The ways in which a question is posed: with the model's caption, with a given one, and with none.
const (
	generatedCaption = "generated"
	givenCaption     = "given"
	noCaption        = "none"
)

// Photo is a row of PhotosFile.
type Photo struct {
	Image   string      `json:"image"`
	Regions [][]float32 `json:"regions"`
}

// GraphQuestion is a row of QuestionsFile or DrillsFile for a kbcen model.
type GraphQuestion struct {
	ID       string          `json:"id"`
	Image    string          `json:"image"`
	Question string          `json:"question"`
	Answers  []string        `json:"answers"`
	Tags     string          `json:"tags"`
	Views    map[string]View `json:"views"`
}

// View is a caption, and the cut of the graph that a question has with it.
type View struct {
	Caption string    `json:"caption"`
	Nodes   []string  `json:"nodes"`
	Cues    []float32 `json:"cues"`
	// Heads and Tails hold places in Nodes, for each edge.
	Heads     []int32  `json:"heads"`
	Relations []string `json:"relations"`
	Tails     []int32  `json:"tails"`
	// Right lists the nodes that are accepted answers.
	Right []int `json:"right"`
}

// Graph is the content of a folder for a kbcen model.
type Graph struct {
	// Parts names the checkpoints that saw the photos, and BERT.
	Parts     any
	Lexicon   lexicon.Lexicon
	Photos    []Photo
	Questions []GraphQuestion
	Drills    []GraphQuestion
}

// NewGraph checks the questions and their photos.
func NewGraph(ctx context.Context, questions []eval.Question) (*Graph, error) {
	if err := eval.Check(ctx, questions); err != nil {
		return nil, err
	}
	d := &Graph{}
	for _, q := range questions {
		image, err := resolve(q.Image)
		if err != nil {
			return nil, q.Blame(err)
		}
		d.Questions = append(d.Questions, GraphQuestion{ID: q.ID, Image: image, Question: q.Question, Answers: q.Answers})
	}
	return d, nil
}

// Images lists the photos' paths, each once.
func (d *Graph) Images() []string {
	images := map[string]bool{}
	for _, q := range d.Questions {
		images[q.Image] = true
	}
	return slices.Sorted(maps.Keys(images))
}

// Pose gives each question its views of g, the graph of the knowledge, and makes the drills. A generated
// caption is made of the Lexicon's words and of more. captions may have a given one for a photo's path.
func (d *Graph) Pose(ctx context.Context, knowledge []document.Passage, g *concept.Graph, more lexicon.Lexicon, seen map[string]grounding.Observation, captions map[string]string) error {
	images := d.Images()
	scenes, known := map[string]grounding.Scene{}, slices.Concat(d.Lexicon, more)
	for _, image := range images {
		o, p := seen[image], Photo{Image: image}
		scene, err := o.Scene(known)
		if err != nil {
			return err
		}
		for _, r := range o.Regions {
			p.Regions = append(p.Regions, r.Values)
		}
		scenes[image], d.Photos = scene, append(d.Photos, p)
	}
	finder := grounding.NewFinder(g)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range d.Questions {
		group.Go(func() error {
			q := &d.Questions[i]
			q.pose(finder, nil, scenes[q.Image], captions[q.Image])
			return ctx.Err()
		})
	}
	d.Drills = drillsOf(images, scenes, g, knowledge)
	return group.Wait()
}

func (q *GraphQuestion) pose(finder *grounding.Finder, keep grounding.Keep, scene grounding.Scene, caption string) {
	view := func(cues grounding.Cues) View { return viewOf(finder.Cut(cues, keep), cues, q.Answers) }
	cues := scene.Cues(q.Question, "", "")
	q.Question, q.Tags = cues.Question, cues.Tags.String()
	q.Views = map[string]View{generatedCaption: view(cues)}
	cues.Caption = nil
	q.Views[noCaption] = view(cues)
	if caption != "" {
		q.Views[givenCaption] = view(scene.Cues(q.Question, caption, ""))
	}
}

func viewOf(cut *grounding.Cut, cues grounding.Cues, answers []string) View {
	v := View{cues.Caption.String(), append([]string{}, cut.Names...), append([]float32{}, cut.Cues...), []int32{}, []string{}, []int32{}, []int{}}
	for _, e := range cut.Edges {
		v.Heads, v.Relations, v.Tails = append(v.Heads, e.Head), append(v.Relations, cut.Graph.Relations[e.Relation]), append(v.Tails, e.Tail)
	}
	for _, answer := range answers {
		if place := cut.Place(answer); place >= 0 && !slices.Contains(v.Right, place) {
			v.Right = append(v.Right, place)
		}
	}
	return v
}

// Reachable counts the questions that have an accepted answer in their cut.
func (d *Graph) Reachable() (n int) {
	for _, q := range d.Questions {
		n += min(len(q.Views[generatedCaption].Right), 1)
	}
	return n
}

// Write puts the files in dir. The questions go last, so a folder that has them is whole.
func (d *Graph) Write(dir string) error {
	if err := prepare(dir); err != nil {
		return err
	}
	err := cmp.Or(
		writeRows(filepath.Join(dir, PartsFile), []any{d.Parts}),
		writeRows(filepath.Join(dir, lexicon.File), d.Lexicon),
		writeRows(filepath.Join(dir, PhotosFile), d.Photos),
		writeRows(filepath.Join(dir, DrillsFile), d.Drills),
	)
	if err != nil {
		return err
	}
	return writeRows(filepath.Join(dir, QuestionsFile), d.Questions)
}

// ReadCaptions reads rows of "image" and "caption", and gives the captions by their photos' paths.
func ReadCaptions(path string) (map[string]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	captions := map[string]string{}
	for i, line := range strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		var row struct{ Image, Caption string }
		if err := json.Unmarshal([]byte(line), &row); err != nil || row.Image == "" || row.Caption == "" {
			return nil, fmt.Errorf(`%s, line %d: it is not a JSON object with an "image" and a "caption"`, path, i+1)
		}
		if !filepath.IsAbs(row.Image) {
			row.Image = filepath.Dir(path) + string(filepath.Separator) + row.Image // Join would misread a ".." after a link
		}
		// A photo that is not there has no questions either.
		if image, err := resolve(row.Image); err == nil {
			captions[image] = row.Caption
		}
	}
	return captions, nil
}

// ofEvents are ConceptNet's relations whose ends are doings, which make poor words for a photo.
var ofEvents = []string{"HasSubevent", "HasFirstSubevent", "HasLastSubevent", "HasPrerequisite", "Causes", "MotivatedByGoal"}

// unfit are ConceptNet's common words that no caption should say of a stranger's photo.
var unfit = strings.Fields("penis vagina breast sex prostitute condom idiot geek ebony christian atheist criminal murder lover")

// leastEdges keeps the misspellings and oddities of a large graph out of captions.
const leastEdges = 4

// ConceptVocabulary lists the things and places, named in one or two words, of which the
// graph says most. Each file has the same say, so that a large one does not crowd out a small one.
func ConceptVocabulary(g *concept.Graph) []string {
	sizes := map[string]float64{}
	for edge := range g.Edges {
		for _, p := range g.Origins(int32(edge)) {
			sizes[p.Source]++
		}
	}
	var names []string
	weights := map[string]float64{}
	for node, n := range g.Nodes {
		words := strings.Fields(strings.ToLower(n.Name))
		if len(words) > 2 || slices.ContainsFunc(words, func(word string) bool { return !nameable(word) || slices.Contains(unfit, word) }) {
			continue
		}
		name, edges, events := strings.Join(words, " "), g.Touching(int32(node)), 0
		for _, edge := range edges {
			switch e := g.Edges[edge]; {
			case slices.Contains(ofEvents, g.Relations[e.Relation]):
				events++
			case e.Head == int32(node) || g.Relations[e.Relation] == "AtLocation":
				for _, p := range g.Origins(edge) {
					weights[name] += 1 / sizes[p.Source]
				}
			}
		}
		if weights[name] > 0 && 5*events < len(edges) && len(edges) >= min(leastEdges, len(g.Edges)/VocabularySize) {
			names = append(names, name)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(weights[b], weights[a]) })
	return names[:min(len(names), VocabularySize)]
}
