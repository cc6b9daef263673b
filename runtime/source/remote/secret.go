package remote

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// maxSecret is the size of Kubernetes' largest Secret.
const maxSecret = 1 << 20

// confidentialKeys have values that a server or a library might quote in an error.
var confidentialKeys = []string{"password", "bearerToken", "secretkey", "sessiontoken", "accountKey", "sasKey", "clientSecret"}

// ReadSecret reads a folder that has one file for each key, as a mounted Secret does.
func ReadSecret(dir string) (map[string][]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("reading credentials: %w", err)
	}
	secret := map[string][]byte{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && info.Size() <= maxSecret {
			secret[entry.Name()], err = os.ReadFile(path)
		}
		if err != nil {
			return nil, fmt.Errorf("reading credentials: %w", err)
		}
	}
	return secret, nil
}

// secret gives a value without the line end that an editor or echo leaves.
func (s *session) secret(key string) string { return strings.TrimRight(string(s.Secret[key]), "\r\n") }

// secrets reports whether the Secret has the keys, which are of no use apart.
func (s *session) secrets(keys ...string) (bool, error) {
	var present, absent string
	for _, key := range keys {
		if s.secret(key) == "" {
			absent = key
		} else {
			present = key
		}
	}
	if present != "" && absent != "" {
		return false, permanentf("the credentials have %s but no %s", present, absent)
	}
	return present != "", nil
}

// authorization gives the header of a git or web server's credentials, or nothing.
func (s *session) authorization(defaultUser string) string {
	user, password := s.secret("username"), s.secret("password")
	switch token := s.secret("bearerToken"); {
	case token != "":
		return "Bearer " + token
	case user != "":
		return basic(user, password)
	case password != "":
		return basic(defaultUser, password)
	}
	return ""
}

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// withKeys tells a user who was turned away which credentials the source reads.
func withKeys(err error, anonymous bool, keys string) error {
	switch {
	case !denied(err):
		return err
	case anonymous:
		return fmt.Errorf("%w; no credentials were found: give %s", err, keys)
	}
	return fmt.Errorf("%w; check the credentials and their rights", err)
}
