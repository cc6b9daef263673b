package knowledge

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/pb"
	"github.com/dgraph-io/ristretto/v2/z"
)

const (
	storeFolder = "passages"
	// storeOverhead is room for the logs that badger makes while it is open.
	storeOverhead = 2 << 20
	// maxRecordBytes is below the threshold of badger's value log.
	maxRecordBytes = 512 << 10
)

// key is where a segment's badger database has passage n, as JSON with no place.
func key(n int) []byte { return binary.BigEndian.AppendUint32([]byte{'p'}, uint32(n)) }

// storeOptions suit a database that is written once. Every value is below the
// threshold of the value log, which so stays empty.
func storeOptions(dir string) badger.Options {
	opts := badger.DefaultOptions(dir).WithLogger(nil).WithMetricsEnabled(false).WithDetectConflicts(false).
		WithCompression(options.None).WithBlockCacheSize(0).WithBloomFalsePositive(0).WithNumCompactors(0).
		WithMemTableSize(8 << 20).WithValueLogFileSize(1 << 20).WithBaseTableSize(8 << 20)
	opts.TableSizeMultiplier = 1
	return opts
}

// writeStore writes records to a new database in a segment's folder. It returns
// the files to keep, named from that folder.
//
// badger writes through mapped memory and dies if the disk is full, so the
// caller checks for space first.
func writeStore(segmentDir string, records [][]byte) ([]file, error) {
	dir := filepath.Join(segmentDir, storeFolder)
	if err := os.Mkdir(dir, 0o777); err != nil {
		return nil, err
	}
	db, err := badger.OpenManaged(storeOptions(dir))
	if err != nil {
		return nil, err
	}
	if err := errors.Join(stream(db, records), db.Close()); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []file
	for _, e := range entries {
		// The logs are empty, and the key registry holds only a random number.
		if e.Name() != badger.ManifestFilename && path.Ext(e.Name()) != ".sst" {
			if err := os.Remove(filepath.Join(dir, e.Name())); err != nil {
				return nil, err
			}
			continue
		}
		f, err := describe(filepath.Join(dir, e.Name()), path.Join(storeFolder, e.Name()))
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, syncFolder(dir)
}

func stream(db *badger.DB, records [][]byte) error {
	w := db.NewStreamWriter()
	defer w.Cancel()
	if err := w.Prepare(); err != nil { // erases the database, which is new
		return err
	}
	buffer := z.NewBuffer(1<<16, "knowledge")
	defer func() { _ = buffer.Release() }()
	for n, record := range records {
		kv := &pb.KV{Key: key(n), Value: record, Version: 1}
		if badger.KVToBuffer(kv, buffer); buffer.LenNoPadding() >= 1<<20 {
			if err := w.Write(buffer); err != nil {
				return err
			}
			buffer.Reset()
		}
	}
	if err := w.Write(buffer); err != nil {
		return err
	}
	return w.Flush()
}

// openStore checks every byte first: badger skips a table that fails its own
// checksum, and can panic on other damage.
func openStore(r *reader, entry segmentEntry) (*badger.DB, error) {
	for _, f := range entry.Passages {
		if err := r.copyTo(io.Discard, f); err != nil {
			return nil, err
		}
	}
	db, err := badger.OpenManaged(storeOptions(filepath.Join(r.dir, entry.name(), storeFolder)).WithReadOnly(true))
	if err != nil {
		return nil, damaged(entry.name(), err)
	}
	return db, nil
}

// get returns a copy of a record.
func get(db *badger.DB, n int) ([]byte, error) {
	txn := db.NewTransactionAt(math.MaxUint64, false)
	defer txn.Discard()
	item, err := txn.Get(key(n))
	if err != nil {
		return nil, err
	}
	return item.ValueCopy(nil)
}
