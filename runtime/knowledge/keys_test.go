package knowledge

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/document"
)

func TestStoredStructsHaveNoPadding(t *testing.T) {
	require.Equal(t, []uintptr{44, 20, 16}, []uintptr{unsafe.Sizeof(rowKeys{}), unsafe.Sizeof(pictureHeader{}), unsafe.Sizeof(sampleHeader{})})
}

func FuzzStoredTables(f *testing.F) {
	var w keysWriter
	w.add(rowKeys{}, &document.Passage{Source: "a/b.md", Title: "Lion"})
	f.Add(w.bytes())
	f.Add(pictureRecord(hash{}, [][]float32{{1, 0, -1}}, []byte("jpeg")))
	f.Fuzz(func(t *testing.T, data []byte) {
		aligned := view[byte](make([]uint64, len(data)/8+1))
		data = aligned[:copy(aligned, data)]
		if k, err := parseKeys(data); err == nil {
			for _, term := range k.terms {
				for _, n := range k.rowsOf(term) {
					require.Less(t, int(n), len(k.rows))
				}
			}
		}
		pictures, _ := parsePage(data)
		for _, p := range pictures {
			again, err := parsePage(p.record)
			require.NoError(t, err)
			require.Equal(t, p.values, again[0].values)
			p.Dot(p.Views()-1, make([]float32, p.Width()))
		}
	})
}
