package knowledge

// A build's work is cut into units, each of which becomes one segment. A unit is
// what is kept after a kill, and what a shard is given.
const (
	// wantedUnits keeps a large build's units large, and so its segments few.
	wantedUnits  = 512
	maxUnitBytes = 32 << 20
	batchTexts   = 256
)

// text is one distinct content, and the passages that are to get its vectors.
type text struct {
	Keys    []rowKeys `json:"keys"`
	Records [][]byte  `json:"records"`
	// Donor already has the vectors. Unless they are Current, they are compressed again.
	Donor   rowRef `json:"donor,omitzero"`
	Current bool   `json:"current,omitempty"`
}

func (t *text) fresh() bool { return t.Donor == rowRef{} }

// work sums up the items to be written.
type work struct {
	items, fresh                       int
	textBytes, recordBytes, freshBytes int64
}

func workOf(items []item) (w work) {
	for i := range items {
		it := &items[i]
		w.items, w.textBytes, w.recordBytes = w.items+1, w.textBytes+int64(it.Bytes), w.recordBytes+int64(it.length)
		if it.donor == (rowRef{}) && (i == 0 || it.Content != items[i-1].Content) {
			w.fresh, w.freshBytes = w.fresh+1, w.freshBytes+int64(it.Bytes)
		}
	}
	return w
}

// units cuts the spool's items. Equal texts stay together, as far as memory allows.
func (b *build) units() (units [][]item) {
	items := b.spool.items
	size := max(int64(b.sizes.unit), b.work.textBytes/wantedUnits)
	var texts, records int64
	start := 0
	for i := range items {
		if texts >= size && items[i].Content != items[i-1].Content || records >= maxUnitBytes {
			units, start, texts, records = append(units, items[start:i]), i, 0, 0
		}
		texts, records = texts+int64(items[i].Bytes), records+int64(items[i].length)
	}
	if start < len(items) {
		units = append(units, items[start:])
	}
	return units
}

// textsOf reads a unit from the spool.
func (b *build) textsOf(unit []item) (texts []text, err error) {
	for i := range unit {
		it := &unit[i]
		if i == 0 || it.Content != unit[i-1].Content {
			texts = append(texts, text{Donor: it.donor, Current: it.donor != rowRef{} && b.current(it.donor)})
		}
		record, err := b.spool.record(it)
		if err != nil {
			return nil, err
		}
		t := &texts[len(texts)-1]
		t.Keys, t.Records = append(t.Keys, it.rowKeys), append(t.Records, record)
	}
	return texts, nil
}
