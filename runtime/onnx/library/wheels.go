package library

import "fmt"

// Version is the release of ONNX Runtime. onnxruntime_go asks for one version
// of the C API and has no fallback, so this must be at least as new as it wants.
const Version = "1.32.0"

// pythonVersion picks one of a platform's wheels, so that one digest serves
// whichever Python runs pip. The libraries themselves do not use Python.
const pythonVersion = "3.14"

// wheel is one of Microsoft's builds.
type wheel struct {
	project  string
	platform string // pip's tag
	sha256   string
	// libraries are files of onnxruntime/capi, the one to load first.
	libraries []string
}

type target struct {
	goos, goarch string
	cuda         bool
}

const linuxLibrary = "libonnxruntime.so." + Version

var wheels = map[target]wheel{
	{"linux", "amd64", false}: {
		"onnxruntime", "manylinux_2_28_x86_64",
		"48b878f9551d465aa79ee94ecaf49a1f6b5d27f2975efa775ded374db14d0af1",
		[]string{linuxLibrary},
	},
	{"linux", "arm64", false}: {
		"onnxruntime", "manylinux_2_28_aarch64",
		"4135431395c1f37de0811f452c20a8b774f51812fda6c49611ed9899bbdbeeb4",
		[]string{linuxLibrary},
	},
	{"darwin", "arm64", false}: {
		"onnxruntime", "macosx_14_0_arm64",
		"ab327b736552324af8d2a38bef5a65ed773f67184a36ff642beec7f5b4e9b03f",
		[]string{"libonnxruntime." + Version + ".dylib"},
	},
	{"linux", "amd64", true}: {
		"onnxruntime-gpu", "manylinux_2_28_x86_64",
		"98a4ec16dd3c39cff09f1fcbc11fe7cd8074d9953ee6ca3827d5c2847c2a92db",
		[]string{linuxLibrary, "libonnxruntime_providers_cuda.so", "libonnxruntime_providers_shared.so"},
	},
}

// notices are the files of the wheel's onnxruntime folder that travel with the libraries.
var notices = []string{"LICENSE", "ThirdPartyNotices.txt", "Privacy.md"}

func wheelFor(goos, goarch string, cuda bool) (wheel, error) {
	w, ok := wheels[target{goos, goarch, cuda}]
	if !ok {
		device := "CPU"
		if cuda {
			device = "CUDA"
		}
		return w, fmt.Errorf("no %s build of ONNX Runtime %s is pinned for %s/%s; set %s to a library of that version",
			device, Version, goos, goarch, Env)
	}
	return w, nil
}
