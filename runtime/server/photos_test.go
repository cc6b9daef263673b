package server

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/onnx"
)

func TestAFurtherQuestionOnAPhotoRunsNoImageEncoder(t *testing.T) {
	s, photo := newLocal(tinyEngine(t), nil), rocket(t)
	encoders := func(path string, pairs ...any) int {
		var count atomic.Int64
		ctx := onnx.Watch(t.Context(), func(r onnx.Run) {
			if strings.HasSuffix(r.Graph, "-vision") {
				count.Add(1)
			}
		})
		require.NotEmpty(t, reply[answer.Result](t, s.do(postForm(path, pairs...).WithContext(ctx))).Passages)
		return int(count.Load())
	}
	require.Equal(t, 2, encoders(AnswerPath, "image", photo, "question", "What is this?"), "the guesser's and the linker's")
	require.Zero(t, encoders(AnswerPath, "image", photo, "question", "Where does it go?"))
	require.Zero(t, encoders(SearchPath, "image", photo, "query", "fuel"))
	require.Equal(t, 2, encoders(AnswerPath, "image", append(photo, 0), "question", "What is this?"), "another file")
}
