//go:build !amd64

package machine

func multiplyAdd(int) (done int) { return 0 }
