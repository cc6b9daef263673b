package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"unirvqa.io/unirvqa/runtime/source"
)

// maxAdvertisement bounds a server's list of refs.
const maxAdvertisement = 256 << 20

// uploadPack is a conversation with a server's git-upload-pack. go-git's own
// client takes no dialer for SSH, reads ~/.ssh, and holds each file in memory.
type uploadPack interface {
	// advertise starts it, and gives the refs.
	advertise(ctx context.Context) (io.Reader, error)
	// ask sends one request.
	ask(ctx context.Context, request []byte) (io.Reader, error)
	// end hangs up, and adds what it knows to an error.
	end(err error) error
}

// repository is a git source.
type repository struct {
	*session
	source.Git
	server uploadPack
	commit plumbing.Hash
}

func newRepository(s *session, spec source.Git) *repository {
	r := &repository{session: s, Git: spec}
	if address, _ := spec.Address(); address.Scheme == "ssh" { // the spec was checked
		r.server = &gitSSH{session: s, address: address}
	} else {
		r.server = &gitHTTP{session: s, named: address, authorization: s.authorization("git")}
	}
	return r
}

// talk holds one conversation, and more if that fails.
func (r *repository) talk(ctx context.Context, then func(*packp.AdvRefs) error) error {
	return r.retry(ctx, func() (err error) {
		defer func() { err = r.server.end(err) }()
		advertisement, err := r.server.advertise(ctx)
		if err != nil {
			return err
		}
		refs := packp.NewAdvRefs()
		switch err := refs.Decode(bufio.NewReader(io.LimitReader(advertisement, maxAdvertisement))); {
		case errors.Is(err, packp.ErrEmptyAdvRefs), err == nil && refs.IsEmpty():
			return permanentf("the repository has no commits")
		case is[*pktline.ErrorLine](err):
			return permanent{err}
		case err != nil:
			return fmt.Errorf("listing refs: %w", err)
		}
		return then(refs)
	})
}

// find gives what the spec's ref points at, and the commit behind it if that is an annotated tag.
func (r *repository) find(refs *packp.AdvRefs) (tip, commit plumbing.Hash, err error) {
	branch, tag := "refs/heads/"+cmp.Or(r.Branch, r.Tag), "refs/tags/"+cmp.Or(r.Tag, r.Branch)
	_, isBranch := refs.References[branch]
	_, isTag := refs.References[tag]
	switch {
	case r.Branch != "" && isBranch:
		return refs.References[branch], refs.References[branch], nil
	case r.Tag != "" && isTag:
		return refs.References[tag], cmp.Or(refs.Peeled[tag], refs.References[tag]), nil
	case isTag:
		err = permanentf("%q is a tag, not a branch", r.Branch)
	case isBranch:
		err = permanentf("%q is a branch, not a tag", r.Tag)
	case r.Branch != "":
		err = permanentf("there is no branch %q", r.Branch)
	case r.Tag != "":
		err = permanentf("there is no tag %q", r.Tag)
	case refs.Head == nil:
		err = permanentf("the repository has no default branch; name one")
	default:
		return *refs.Head, *refs.Head, nil
	}
	return tip, commit, err
}

func (r *repository) pin(ctx context.Context) (revision string, err error) {
	if r.commit = plumbing.NewHash(r.Commit); r.Commit == "" {
		err = r.talk(ctx, func(refs *packp.AdvRefs) (err error) {
			_, r.commit, err = r.find(refs)
			return err
		})
	}
	return r.keep.mark(r.commit.String()), err
}

// plan says what to ask for, and whether that is the commit itself. A server
// need not send a commit that no ref points at, except as part of a history.
func (r *repository) plan(refs *packp.AdvRefs) (wants []plumbing.Hash, exact bool, err error) {
	tips := map[plumbing.Hash]bool{}
	for name, tip := range refs.References {
		if cmp.Or(refs.Peeled[name], tip) == r.commit {
			return []plumbing.Hash{tip}, true, nil
		}
		if strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/tags/") {
			tips[tip] = true
		}
	}
	if refs.Capabilities.Supports(capability.AllowReachableSHA1InWant) {
		return []plumbing.Hash{r.commit}, true, nil
	}
	if r.Commit != "" && r.Branch == "" {
		return slices.Collect(maps.Keys(tips)), false, nil
	}
	tip, _, err := r.find(refs)
	return []plumbing.Hash{tip}, false, err
}

func (r *repository) list(ctx context.Context) ([]source.File, error) {
	t, err := r.newTree()
	if err != nil {
		return nil, err
	}
	objects := &pack{spool: t.spool}
	for _, depth := range []int{16, 1024, 0} { // 0 is all
		var more bool
		err := r.talk(ctx, func(refs *packp.AdvRefs) error {
			wants, exact, err := r.plan(refs)
			if err != nil {
				return err
			}
			if exact {
				depth = 1
			}
			shallow, err := r.fetchPack(ctx, refs.Capabilities, wants, depth, objects)
			more = shallow && !exact
			return err
		})
		if err != nil {
			return nil, err
		}
		if objects.byHash[r.commit].kind == plumbing.CommitObject {
			if err := objects.checkOut(ctx, r.commit, t); err != nil {
				return nil, err
			}
			return t.files()
		}
		if !more {
			break
		}
	}
	return nil, r.missing()
}

func (r *repository) missing() error {
	if r.Commit != "" {
		return permanentf("there is no commit %s", r.commit)
	}
	return fmt.Errorf("%w: commit %s is gone", source.ErrChanged, r.commit)
}

// fetchPack reads the objects of wants, to a depth, and reports whether there is more history.
func (r *repository) fetchPack(ctx context.Context, offered *capability.List, wants []plumbing.Hash, depth int, into *pack) (shallow bool, err error) {
	var asked string
	// Azure DevOps insists on multi_ack_detailed, which changes nothing for a client that has no objects.
	for _, c := range []capability.Capability{capability.MultiACKDetailed, capability.Sideband64k, capability.OFSDelta, capability.Shallow, capability.NoProgress} {
		if offered.Supports(c) {
			asked += " " + c.String()
		}
	}
	var lines []string
	for _, want := range wants {
		lines, asked = append(lines, "want "+want.String()+asked+"\n"), ""
	}
	if depth > 0 && offered.Supports(capability.Shallow) {
		lines = append(lines, fmt.Sprintf("deepen %d\n", depth))
	}
	var request bytes.Buffer
	if err := pktline.NewEncoder(&request).EncodeString(append(lines, pktline.FlushString, "done\n")...); err != nil {
		return false, err
	}
	reply, err := r.server.ask(ctx, request.Bytes())
	if err != nil {
		return false, err
	}
	reply = bufio.NewReaderSize(reply, 64<<10)
	for scanner := pktline.NewScanner(reply); !bytes.HasPrefix(scanner.Bytes(), []byte("NAK")); {
		if !scanner.Scan() {
			if err = cmp.Or(scanner.Err(), io.ErrUnexpectedEOF); strings.Contains(err.Error(), "not our ref") {
				return false, r.missing()
			}
			return false, fmt.Errorf("asking for the commit: %w", err)
		}
		shallow = shallow || bytes.HasPrefix(scanner.Bytes(), []byte("shallow "))
	}
	if offered.Supports(capability.Sideband64k) {
		reply = sideband.NewDemuxer(sideband.Sideband64k, reply)
	}
	if err := into.receive(reply); err != nil {
		return false, fmt.Errorf("downloading the commit: %w", err)
	}
	return shallow, nil
}
