// Package version tells which release a program was built from.
package version

import "runtime/debug"

// release is set by the linker, and never at run time:
//
//	-ldflags "-X github.com/espalier-k8s/espalier/internal/version.release=v1.2.3"
var release string //nolint:gochecknoglobals // The linker can set nothing else.

// String returns the release that the linker stamped, else the module version
// that the go command recorded, else "(devel)".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
