package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const module = "github.com/espalier-k8s/espalier"

// compile builds a command of cmd/, and returns it with the licences that must travel with it.
func (r *release) compile(ctx context.Context, command string, p platform) ([]file, error) {
	fmt.Printf("Compiling %s for %s\n", command, p)
	env := []string{"CGO_ENABLED=0", "GOOS=" + p.os, "GOARCH=" + p.arch}
	pkg, path := "./cmd/"+command, filepath.Join(r.work, command)
	if _, err := r.output(ctx, env, "go", "build", "-trimpath", "-buildvcs=false",
		"-ldflags", "-s -w -X "+module+"/internal/version.release="+r.version, "-o", path, pkg); err != nil {
		return nil, err
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	license, err := os.ReadFile(filepath.Join(r.checkout, "LICENSE"))
	if err != nil {
		return nil, err
	}
	notices, err := r.notices(ctx, env, pkg)
	return []file{{p.program(command), 0o755, program}, {"LICENSE", 0o644, license}, {"THIRD_PARTY_NOTICES", 0o644, notices}}, err
}

// notices joins the licence files of the modules that a package links.
func (r *release) notices(ctx context.Context, env []string, pkg string) ([]byte, error) {
	list, err := r.output(ctx, env, "go", "list", "-buildvcs=false", "-deps",
		"-f", "{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}", pkg)
	if err != nil {
		return nil, err
	}
	legal := regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)([-.](txt|md|mit|apache))*$`)
	var text bytes.Buffer
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(list)))) {
		dependency, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !legal.MatchString(entry.Name()) {
				continue
			}
			content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(&text, "==== %s: %s\n\n%s\n", dependency, entry.Name(), content)
		}
	}
	return text.Bytes(), nil
}

// output runs a program in the checkout, and returns its stdout.
func (r *release) output(ctx context.Context, env []string, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.checkout, append(os.Environ(), env...), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd, err)
	}
	return output, nil
}
