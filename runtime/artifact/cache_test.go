package artifact_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/artifact/store/storetest"
)

func openCache(t *testing.T, s *storetest.Store, dir string, limit int64) *artifact.Cache {
	cache, err := artifact.OpenCache(dir, s.Pod("ns"), limit)
	require.NoError(t, err)
	return cache
}

func pull(t *testing.T, cache *artifact.Cache, digest string) *artifact.Lease {
	t.Helper()
	lease, err := cache.Pull(t.Context(), digest)
	require.NoError(t, err)
	t.Cleanup(func() { _ = lease.Close() })
	return lease
}

func TestCacheFetchesAndKeepsASharedFileOnce(t *testing.T) {
	s, gets := onBlobs(t, http.MethodGet, faultless)
	cache := openCache(t, s, t.TempDir(), 0)
	second := files{"moved/segment": noise(1, 1000), "manifest": {2}}
	a := pull(t, cache, push(t, s, files{"segment": noise(1, 1000), "manifest": {1}}))
	b := pull(t, cache, push(t, s, second))
	require.Equal(t, second, readFolder(t, b.Dir))
	require.EqualValues(t, 3, gets.Load())

	inA, err := os.Stat(filepath.Join(a.Dir, "segment"))
	require.NoError(t, err)
	inB, err := os.Stat(filepath.Join(b.Dir, "moved/segment"))
	require.NoError(t, err)
	require.True(t, os.SameFile(inA, inB))
}

func TestWarmCacheNeedsNoStore(t *testing.T) {
	s, dir, content := storetest.Start(t), t.TempDir(), files{"f": {1}}
	digest := push(t, s, content)
	require.NoError(t, pull(t, openCache(t, s, dir, 0), digest).Close())
	s.Lose()
	require.Equal(t, content, readFolder(t, pull(t, openCache(t, s, dir, 0), digest).Dir))
	_, err := openCache(t, s, t.TempDir(), 0).Pull(t.Context(), digest)
	require.ErrorIs(t, err, artifact.ErrNotFound)
}

func TestCacheFetchesAgainAFileCutShort(t *testing.T) {
	s, content := storetest.Start(t), files{"f": noise(1, 1000)}
	cache, digest := openCache(t, s, t.TempDir(), 0), push(t, s, content)
	lease := pull(t, cache, digest)
	require.NoError(t, lease.Close())
	require.NoError(t, os.Truncate(filepath.Join(lease.Dir, "f"), 10))
	require.Equal(t, content, readFolder(t, pull(t, cache, digest).Dir))
}

func TestCacheEvictsOnlyWhatNobodyLeases(t *testing.T) {
	s, dir := storetest.Start(t), t.TempDir()
	held := pull(t, openCache(t, s, dir, 0), push(t, s, files{"f": noise(0, 1000)}))
	other := openCache(t, s, dir, 3500) // as another pod on the same claim
	var leases []*artifact.Lease
	for i := range byte(6) {
		leases = append(leases, pull(t, other, push(t, s, files{"f": noise(i+1, 1000)})))
		require.NoError(t, leases[i].Close())
	}
	require.Equal(t, files{"f": noise(0, 1000)}, readFolder(t, held.Dir))
	require.NoDirExists(t, leases[0].Dir)
	require.DirExists(t, leases[5].Dir)
	require.Len(t, readFolder(t, filepath.Join(dir, "v1/blobs")), 3)
}

func TestCachesOnOneFolderAlwaysGiveWholeTrees(t *testing.T) {
	s, dir := storetest.Start(t), t.TempDir()
	var digests []string
	for i := range byte(6) {
		digests = append(digests, push(t, s, files{"own": noise(i, 1000), "next": noise(i+1, 1000)}))
	}
	group, ctx := errgroup.WithContext(t.Context())
	check := func(ctx context.Context, cache *artifact.Cache, i int) error {
		lease, err := cache.Pull(ctx, digests[i])
		if err != nil {
			return err
		}
		defer lease.Close()
		got, err := os.ReadFile(filepath.Join(lease.Dir, "next"))
		if err == nil && string(got) != string(noise(byte(i+1), 1000)) {
			err = fmt.Errorf("tree %d has another's file", i)
		}
		return err
	}
	for worker := range uint64(4) {
		cache, random := openCache(t, s, dir, 2000), rand.New(rand.NewPCG(worker, 1))
		group.Go(func() error {
			for range 60 {
				if err := check(ctx, cache, random.IntN(len(digests))); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
}
