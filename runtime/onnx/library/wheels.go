package library

import "fmt"

// Version is the release of ONNX Runtime. onnxruntime_go asks for one version
// of the C API and has no fallback, so the two change together.
const Version = "1.31.1"

// pythonVersion picks one of a platform's wheels, so that one digest serves
// whichever Python runs pip. The libraries themselves do not use Python.
const pythonVersion = "3.12"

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
		"1f3dea47f2f0e5117c2404cea7d21fd253ae7836a3bf167a501cdfbb2600d536",
		[]string{linuxLibrary},
	},
	{"linux", "arm64", false}: {
		"onnxruntime", "manylinux_2_28_aarch64",
		"0b9a492176886992e0e875f06bc0367e333f5fff11711a2d642e18b02f3009cc",
		[]string{linuxLibrary},
	},
	{"darwin", "arm64", false}: {
		"onnxruntime", "macosx_14_0_arm64",
		"96dd2564b10ea7153ad9c207e7cd8e5917cb3ba521e0e0a62ac03486fdc8d56c",
		[]string{"libonnxruntime." + Version + ".dylib"},
	},
	{"linux", "amd64", true}: {
		"onnxruntime-gpu", "manylinux_2_28_x86_64",
		"05d548956197b9d01f59b625de740e0d6be3593f874e241a12dc0362650ecdf7",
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
