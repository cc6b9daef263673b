package answer

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/photo"
	"unirvqa.io/unirvqa/runtime/source"
)

const torque = "what torque does this take?"

// workshop ties pictures to text in each way. Picture N matches the photo "pN".
func workshop(t *testing.T, s *script) *Engine {
	files := source.Memory{
		"parts.csv":  []byte("id,name,notes,photo\nAX-100,Alder,torque take 11,1.png\nAX-200,Birch,torque take 22,2.png\n"),
		"names.csv":  []byte("photo,part number\n3.png,CX-300\n"),
		"specs.txt":  []byte("The CX-300 torque take 33."),
		"codes.json": []byte(`[{"id": "AX-200", "text": "sold in boxes", "metadata": {"ean": "4006381333931", "site": "south"}}]`),
		"book.md":    []byte("# Book\n\n## Dogwood\n\n![](4.png)\n\ntorque take 44\n\n## Elm\n\n![](5.png)\n\ntorque take 55\n"),
		"rows.md":    []byte("# Rows\n\n|photo|torque|\n|-|-|\n|![Gum](7.png)|take 77|\n|![Hazel](8.png)|take 88|\n"),
		"fir.txt":    []byte("torque take 66"),
	}
	for i, name := range []string{"1", "2", "3", "4", "5", "fir", "7", "8"} {
		var file bytes.Buffer
		require.NoError(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, i+1, 9))))
		files[name+".png"] = file.Bytes()
	}
	s.readings = map[string]Generation{}
	for n := 11; n <= 88; n += 11 {
		s.readings[fmt.Sprint("take ", n)] = Generation{Text: fmt.Sprint(n), Probability: 0.9}
	}
	s.manifest.Calibration.Linked.Midpoint, s.manifest.Calibration.Unlinked.Midpoint, s.manifest.Calibration.WordBonus = 0.4, 0.2, 0.2
	dir := t.TempDir()
	_, err := knowledge.Sync(t.Context(), dir, []knowledge.Source{{Files: files}}, knowledge.SyncOptions{Retriever: s, Linker: s})
	require.NoError(t, err)
	x, err := knowledge.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, x.Close()) })
	e, err := New(t.Context(), s, []*knowledge.Index{x})
	require.NoError(t, err)
	return e
}

func TestAMatchedPictureLeadsToItsOwnTextHoweverSureTheGuess(t *testing.T) {
	s := newScript("", "plenty", 0.7)
	e := workshop(t, s)
	for i, want := range []string{"AX-100 Alder", "AX-200 Birch", "CX-300 CX-300", "book.md#Dogwood Dogwood", "book.md#Elm Elm", "fir.txt fir", "rows.md#.* Gum", "rows.md#.* Hazel"} {
		s.photo = fmt.Sprint("p", i+1)
		r, err := e.Answer(t.Context(), Request{Question: torque})
		require.NoError(t, err)
		require.Len(t, r.Matches, 1)
		require.Regexp(t, "^"+want+"$", r.Matches[0].ID+" "+r.Matches[0].Title)
		require.Equal(t, fmt.Sprint(11*(i+1)), r.Answer, "%s: %+v", want, r.Passages)
		require.Contains(t, r.Passages[0].Text, r.Answer)
		require.True(t, *r.Matched)
		thumbnail, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(r.Matches[0].Thumbnail, "data:image/jpeg;base64,"))
		require.NoError(t, err)
		require.NoError(t, photo.Check(thumbnail))
	}
}

func TestAPhotoThatMatchesNothingGetsNoOtherThingsFacts(t *testing.T) {
	s := newScript("p9", "plenty", 0.1)
	s.name.Text = "torque" // a word that every passage has
	e := workshop(t, s)
	r, err := e.Answer(t.Context(), Request{Question: torque, Scope: Scope{Filter: knowledge.Filter{"source": {"parts.csv", "fir.txt", "book.md"}}}})
	require.NoError(t, err)
	require.Equal(t, Recognition{Matched: new(false), Matches: []Match{}}, r.Recognition)
	require.Len(t, r.Passages, 5)
	require.Equal(t, "plenty", r.Answer)

	// A filter hides the pictures of what it leaves out, too.
	s.photo = "p1"
	found, err := e.Search(t.Context(), SearchRequest{Query: torque, Image: []byte{}, Scope: Scope{Filter: knowledge.Filter{"site": {"south"}}}})
	require.NoError(t, err)
	require.Empty(t, found.Matches)
	require.Len(t, found.Passages, 1)
}

func TestARequestMayNameTheSubject(t *testing.T) {
	s := newScript("p1", "plenty", 0.7)
	e := workshop(t, s)
	for subject, want := range map[string]string{"ax 200": "22", "Birch": "22", "4006381333931": "22", "CX-300": "33", "fir": "66", "ZZ-9": "plenty"} {
		r, err := e.Answer(t.Context(), Request{Question: torque, Scope: Scope{Subject: subject}})
		require.NoError(t, err)
		require.Equal(t, want, r.Answer, "%s: %+v", subject, r.Passages)
		require.Equal(t, want != "plenty", *r.Matched)
	}
	_, err := e.Search(t.Context(), SearchRequest{Query: torque, Scope: Scope{Filter: knowledge.Filter{"site": nil}}})
	require.ErrorIs(t, err, ErrInvalid)
}
