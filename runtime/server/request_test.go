package server

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
)

func TestFormsAndJSONCarryTheSameOptions(t *testing.T) {
	want := answer.Request{
		Image: []byte{0, 0, 0}, Caption: "a red pump",
		Settings: answer.Settings{Mode: answer.Adaptive, TopK: answer.DefaultTopK, MinConfidence: 0.6, GroundedOnly: true},
	}
	fromForm, err := parseAnswer(postForm(AnswerPath,
		"image", want.Image, "question", " \n", "caption", "a red pump", "minConfidence", "0.6", "groundedOnly", "on"), answer.Settings{})
	require.NoError(t, err)
	require.Equal(t, want, fromForm)
	fromJSON, err := parseAnswer(postJSON(AnswerPath,
		`{"image": "AAAA", "caption": "a red pump", "minConfidence": 0.6, "groundedOnly": true}`), answer.Settings{})
	require.NoError(t, err)
	require.Equal(t, want, fromJSON)
}

func TestACallerMayOnlyTightenWhatIsDeclined(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		owner := answer.Settings{MinConfidence: float64(random.IntN(5)) / 4, GroundedOnly: random.IntN(2) == 0}
		asked, pairs := owner, []any{"image", []byte{1}}
		if random.IntN(2) == 0 {
			asked.MinConfidence = float64(random.IntN(5)) / 4
			pairs = append(pairs, "minConfidence", strconv.FormatFloat(asked.MinConfidence, 'g', -1, 64))
		}
		if random.IntN(2) == 0 {
			asked.GroundedOnly = random.IntN(2) == 0
			pairs = append(pairs, "groundedOnly", strconv.FormatBool(asked.GroundedOnly))
		}
		switch got, err := parseAnswer(postForm(AnswerPath, pairs...), owner); {
		case asked.MinConfidence < owner.MinConfidence:
			require.ErrorContains(t, err, "may only raise it")
		case owner.GroundedOnly && !asked.GroundedOnly:
			require.ErrorContains(t, err, "may not turn it off")
		default:
			require.NoError(t, err)
			require.Equal(t, asked.MinConfidence, got.Settings.MinConfidence)
			require.Equal(t, asked.GroundedOnly, got.Settings.GroundedOnly)
		}
	}
	_, err := parseAnswer(postForm(AnswerPath, "image", []byte{1}, "retrieval", "never"), answer.Settings{GroundedOnly: true})
	require.ErrorContains(t, err, "could give no answer")
}
