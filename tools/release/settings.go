package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"golang.org/x/mod/semver"
)

// placeholderImage is the chart's default, which names no registry.
const placeholderImage = "espalier/manager"

// settings are the make variables, checked before anything is built.
type settings struct {
	version    string
	image      string
	platforms  []platform
	releaseURL string
	helm       string
}

type platform struct{ os, arch string }

func (p platform) String() string { return p.os + "/" + p.arch }

func (p platform) runsImage() bool { return p.os == "linux" }

// program is the file name of a command on this platform.
func (p platform) program(command string) string {
	if p.os == "windows" {
		return command + ".exe"
	}
	return command
}

func readSettings(push bool) (s settings, err error) {
	variable := func(key string) string { return strings.TrimSpace(os.Getenv(key)) }
	s = settings{
		version: "v" + strings.TrimPrefix(variable("VERSION"), "v"), image: variable("IMAGE"),
		releaseURL: strings.TrimSuffix(variable("RELEASE_URL"), "/"), helm: variable("HELM"),
	}
	// The canonical form has all three numbers, and no "+", which an image's tag cannot hold.
	if semver.Canonical(s.version) != s.version {
		return s, fmt.Errorf("VERSION=%q is not a release's version; write it as v1.2.3 or v1.2.3-rc.1", variable("VERSION"))
	}
	if err := checkImage(s.image, push); err != nil {
		return s, err
	}
	s.platforms, err = parsePlatforms(variable("PLATFORMS"))
	return s, err
}

func checkImage(image string, push bool) error {
	const example = "IMAGE=registry.example.com/espalier/manager"
	// The library would take "https:" for a registry.
	if _, err := name.NewRepository(image); err != nil || strings.Contains(image, "//") {
		return fmt.Errorf("IMAGE=%q is not a repository; write it in lower case with no scheme, tag or digest, as in %s", image, example)
	}
	// Strict validation refuses to guess the registry.
	if _, err := name.NewRepository(image, name.StrictValidation); err != nil && push {
		return fmt.Errorf("IMAGE=%q names no registry to push to; give yours, as in make push %s", image, example)
	}
	return nil
}

func parsePlatforms(list string) ([]platform, error) {
	form := regexp.MustCompile(`^(linux|darwin|windows)/([a-z0-9]+)$`)
	var platforms []platform
	for word := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		parts := form.FindStringSubmatch(word)
		if parts == nil {
			return nil, fmt.Errorf("PLATFORMS has %q; write each as linux, darwin or windows and a GOARCH, as in linux/arm64", word)
		}
		if p := (platform{parts[1], parts[2]}); !slices.Contains(platforms, p) {
			platforms = append(platforms, p)
		}
	}
	if !slices.ContainsFunc(platforms, platform.runsImage) {
		return nil, errors.New("PLATFORMS has none for the image; add your nodes', such as linux/amd64")
	}
	return platforms, nil
}
