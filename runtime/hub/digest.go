package hub

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"regexp"
)

// digest is what the hub gives as an ETag, in hex: the sha256 of a large file,
// or git's sha1 of a small one.
type digest string

var digestPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func (d digest) valid() bool    { return digestPattern.MatchString(string(d)) }
func (d digest) isSHA256() bool { return d.valid() && len(d) == 2*sha256.Size }

// expectedDigest returns the digest that f is downloaded and stored under.
func expectedDigest(f File, remote metadata) (digest, error) {
	etag, pin := digest(remote.etag), digest(f.SHA256)
	switch {
	case pin != "" && etag.isSHA256() && etag != pin:
		return "", fmt.Errorf("%w: the hub's file has sha256 %s, not the pinned %s", ErrDigest, etag, pin)
	case etag.valid():
		return etag, nil
	case pin != "":
		return pin, nil
	}
	return "", fmt.Errorf("the hub's ETag %q is no digest, so the file cannot be checked; check HF_ENDPOINT", remote.etag)
}

func (d digest) check(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	sum := sha256.New()
	if !d.isSHA256() {
		info, err := f.Stat()
		if err != nil {
			return err
		}
		sum = sha1.New()
		fmt.Fprintf(sum, "blob %d\x00", info.Size())
	}
	if _, err := io.Copy(sum, f); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != string(d) {
		return fmt.Errorf("%w: the content has %s, not %s", ErrDigest, got, d)
	}
	return nil
}
