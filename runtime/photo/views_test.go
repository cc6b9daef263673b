package photo

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTurnsAndThumbnailsOfEachOrientation(t *testing.T) {
	stored := newRaster(300, 200)
	for i := range stored.pix {
		stored.pix[i] = uint8(i % 251)
	}
	for _, o := range orientations {
		p := &Photo{stored, o}
		width, height := p.Size()
		require.Equal(t, p.at(7, 3), p.Turned().at(height-1-3, 7))
		require.Equal(t, p, p.Turned().Turned().Turned().Turned())

		file, err := p.Thumbnail(30)
		require.NoError(t, err)
		small, err := Decode(file)
		require.NoError(t, err)
		w, h := small.Size()
		require.Equal(t, [2]int{width / 10, height / 10}, [2]int{w, h})
	}
}
