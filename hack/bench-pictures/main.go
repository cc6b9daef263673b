// Command bench-pictures makes a catalogue of 800 photos under invented names,
// and asks about altered copies of them and of 200 that it left out.
//
//	go run ./hack/bench-pictures -photos ../shared/data/photos/imagenet
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"unirvqa.io/unirvqa/hack/internal/corpus"
	"unirvqa.io/unirvqa/hack/internal/scorecard"
	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/model"
)

const (
	listed, leftOut = 800, 200
	// askEvery is how many photos are searched for each that is asked about.
	askEvery = 5
	question = "What torque does this take?"
)

var (
	photos = flag.String("photos", "../shared/data/photos/imagenet", "a folder of 1,000 JPEG photos or more")
	work   = flag.String("work", "bin/bench-pictures", "where the catalogue and its index are kept")
	seed   = flag.Uint64("seed", 1, "chooses the alterations")
)

func main() {
	flag.Parse()
	var card scorecard.Card
	card.Exit(run(context.Background(), &card))
}

type part struct {
	id, name string
	torque   int
	photo    []byte
}

// writeCatalogue writes a table and a photo for each of the first parts, and returns all.
func writeCatalogue(dir string) ([]part, error) {
	paths, err := filepath.Glob(filepath.Join(*photos, "*.jpg"))
	if err != nil || len(paths) < listed+leftOut {
		return nil, fmt.Errorf("%s has %d JPEG photos, and %d are needed", *photos, len(paths), listed+leftOut)
	}
	if err := os.MkdirAll(filepath.Join(dir, "photos"), 0o777); err != nil {
		return nil, err
	}
	r := rand.New(rand.NewPCG(5, 5))
	syllable := func() string { return string([]byte{"bdfgklmnprstvz"[r.IntN(14)], "aeiou"[r.IntN(5)]}) }
	parts, table := make([]part, listed+leftOut), "Part no.,Name,Torque,Weight,Photo\n"
	for i, chosen := range r.Perm(len(paths))[:len(parts)] {
		name := syllable() + syllable() + syllable() + "x"
		p := part{id: fmt.Sprint("P-", 1000+i), name: strings.ToUpper(name[:1]) + name[1:], torque: 5 + r.IntN(400)}
		if p.photo, err = os.ReadFile(paths[chosen]); err == nil && i < listed {
			table += fmt.Sprintf("%s,%s,%d Nm,%d g,photos/img%d.jpg\n", p.id, p.name, p.torque, 500+r.IntN(900), i)
			err = os.WriteFile(filepath.Join(dir, "photos", fmt.Sprint("img", i, ".jpg")), p.photo, 0o666)
		}
		if parts[i] = p; err != nil {
			return nil, err
		}
	}
	return parts, os.WriteFile(filepath.Join(dir, "parts.csv"), []byte(table), 0o666)
}

func run(ctx context.Context, card *scorecard.Card) error {
	dir := filepath.Join(*work, filepath.Base(*photos))
	parts, err := writeCatalogue(dir)
	if err != nil {
		return err
	}
	m, err := model.OpenNamed(ctx, model.Base, model.Answering, model.Options{Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer m.Close()
	x, err := corpus.Open(ctx, m, dir, dir+".index")
	if err != nil {
		return err
	}
	defer x.Close()
	engine, err := answer.New(ctx, m, []*knowledge.Index{x})
	if err != nil {
		return err
	}
	var right, wrong, claimed, answered, misled int
	for i, p := range parts {
		image, err := alteredCopy(p.photo, rand.New(rand.NewPCG(*seed, uint64(i))))
		found, searchErr := engine.Search(ctx, answer.SearchRequest{Query: question, Image: image})
		if err = errors.Join(err, searchErr); err != nil {
			return err
		}
		switch {
		case len(found.Matches) == 0:
		case i >= listed:
			claimed++
		case found.Matches[0].ID == p.id && found.Passages[0].Title == p.name:
			right++
		default:
			wrong++
		}
		if i%askEvery != 0 {
			continue
		}
		result, err := engine.Answer(ctx, answer.Request{Image: image, Question: question})
		switch {
		case err != nil:
			return err
		case i >= listed && result.Grounded:
			misled++
		case i < listed && strings.HasPrefix(result.Answer+" ", fmt.Sprint(p.torque, " ")):
			answered++
		}
	}
	share := func(n, of int) string { return fmt.Sprintf("%.3f (%d of %d)", float64(n)/float64(of), n, of) }
	card.Check("the right item is matched first, and its passage found first", share(right, listed), "0.90", right*10 >= listed*9)
	card.Note("another item is matched first", "%s", share(wrong, listed))
	card.Check("a match is claimed for a photo that was left out", share(claimed, leftOut), "under 0.05", claimed*20 < leftOut)
	card.Note("the answer is the item's torque", "%s", share(answered, listed/askEvery))
	card.Note("a photo that was left out gets an item's torque", "%s", share(misled, leftOut/askEvery))
	return nil
}
