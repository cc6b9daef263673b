package workbench

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
)

// Server is a running `unirvqa serve`.
type Server struct {
	Cmd *exec.Cmd
	url string
}

// Serve starts the program's server on a free port, and returns once it is ready.
func Serve(ctx context.Context, program string, args ...string) (*Server, error) {
	cmd := exec.CommandContext(ctx, program, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	var last string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if last = lines.Text(); strings.HasPrefix(last, "serving release ") {
			go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the server
			s := &Server{cmd, last[strings.LastIndexByte(last, ' ')+1:]}
			if _, err := s.Send(ctx, "/readyz", "", nil); err != nil {
				return nil, errors.Join(err, s.Stop())
			}
			return s, nil
		}
	}
	return nil, errors.Join(fmt.Errorf("the server did not start: %s", last), cmd.Wait())
}

// Stop waits for the server to end.
func (s *Server) Stop() error { return errors.Join(s.Cmd.Process.Signal(os.Interrupt), s.Cmd.Wait()) }

// Send makes a POST, or with no body a GET. A status other than 200 is an error.
func (s *Server) Send(ctx context.Context, path, contentType string, body []byte) ([]byte, error) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", path, response.Status, reply)
	}
	return reply, err
}
