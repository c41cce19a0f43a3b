package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestPushNeverGuessesTheRegistry(t *testing.T) {
	for image, refused := range map[string]bool{
		placeholderImage: true, "manager": true,
		"registry.example.com/espalier/manager": false, "registry.example.com:5000/manager": false,
	} {
		if err := checkImage(image, true); refused != strings.Contains(fmt.Sprint(err), "names no registry") || !refused && err != nil {
			t.Errorf("%s: got %v, want refused=%t", image, err, refused)
		}
	}
}

func TestSettingsAreReadAsPeopleTypeThem(t *testing.T) {
	t.Setenv("VERSION", "1.2.3 ")
	t.Setenv("IMAGE", placeholderImage)
	t.Setenv("PLATFORMS", " linux/arm64,windows/amd64  linux/arm64")
	s, err := readSettings(false)
	if got := fmt.Sprintf("%s %s", s.version, s.platforms); err != nil || got != "v1.2.3 [linux/arm64 windows/amd64]" {
		t.Errorf("got %s, %v", got, err)
	}
}
