// Package crd embeds the generated CustomResourceDefinitions.
package crd

import "embed"

// Files holds one definition a file, in the folder bases.
//
//go:embed bases/*.yaml
var Files embed.FS
