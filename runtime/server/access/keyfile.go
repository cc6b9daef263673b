package access

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"unirvqa.io/unirvqa/runtime/server/reload"
)

var errNoKey = errors.New("it holds no key")

// Keys is a set of API keys. It is safe for concurrent use.
type Keys struct {
	secret  []byte
	digests func() map[string]bool
}

// FixedKeys returns the set of a Secret's entries, which never changes.
func FixedKeys(entries map[string][]byte) (*Keys, error) {
	if len(entries) == 0 {
		return nil, errNoKey
	}
	k := &Keys{secret: []byte(rand.Text())}
	digests := map[string]bool{}
	for name, key := range entries {
		if err := k.add(digests, string(key)); err != nil {
			return nil, fmt.Errorf("entry %q: %w", name, err)
		}
	}
	k.digests = func() map[string]bool { return digests }
	return k, nil
}

// WatchKeys returns the keys in a file, one a line, and follows its changes.
// Blank lines and lines that begin with # are skipped. A fault in the file is
// an error now. Later it goes to warn, and only the file's sound keys work: a
// typing mistake must not keep a withdrawn key alive.
func WatchKeys(path string, warn func(error)) (*Keys, error) {
	k := &Keys{secret: []byte(rand.Text())}
	var err error
	k.digests, err = reload.Watch([]string{path}, func(files [][]byte, _ map[string]bool) (map[string]bool, error) {
		return k.parse(string(files[0]))
	}, warn)
	if err != nil {
		return nil, fmt.Errorf("reading API keys: %w", err)
	}
	return k, nil
}

func (k *Keys) parse(file string) (digests map[string]bool, err error) {
	digests = map[string]bool{}
	for i, line := range strings.Split(strings.TrimPrefix(file, byteOrderMark), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if lineErr := k.add(digests, line); lineErr != nil && err == nil {
			err = fmt.Errorf("line %d: %w", i+1, lineErr)
		}
	}
	if len(digests) == 0 && err == nil {
		err = errNoKey
	}
	return digests, err
}

func (k *Keys) add(digests map[string]bool, saved string) error {
	key, err := CleanKey(saved)
	if err == nil {
		digests[Digest(k.secret, key)] = true
	}
	return err
}

// Match reports whether token is one of the keys, and names its holder.
func (k *Keys) Match(token string) (caller string, ok bool) {
	digest := Digest(k.secret, token)
	return digest, k.digests()[digest]
}
