// Package docs_test checks the manual's links and index. It needs no cluster.
package docs_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const index = "docs/README.md"

func repository() fs.FS { return os.DirFS("../..") }

// release1Pages are named in the alert rules and chart values of release 1, which users still have installed.
func release1Pages() []string { return []string{"docs/addons.md", "docs/monitoring.md"} }

func TestEveryLinkResolves(t *testing.T) {
	for _, page := range append(filesIn(t, "docs", ".md"), "README.md", "CONTRIBUTING.md") {
		for _, target := range links(page, read(t, page)) {
			if err := resolve(repository(), target); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func TestEveryPageIsInTheIndex(t *testing.T) {
	listed := slices.Concat(links(index, read(t, index)), release1Pages(), []string{index})
	for _, page := range filesIn(t, "docs", ".md") {
		if !slices.Contains(listed, page) {
			t.Errorf("%s does not link to %s", index, page)
		}
	}
}

func TestThePagesThatTheProductNamesExist(t *testing.T) {
	mention := regexp.MustCompile(`\bdocs/[\w/-]+\.md(#[\w-]+)?`)
	for _, folder := range []string{"api", "cmd", "config", "internal", "mk", "tools"} {
		for _, file := range filesIn(t, folder, "") {
			for _, target := range mention.FindAllString(read(t, file), -1) {
				if err := resolve(repository(), target); err != nil {
					t.Errorf("%s: %v", file, err)
				}
			}
		}
	}
}

func TestThePagesThatRelease1NamesExist(t *testing.T) {
	for _, target := range append(release1Pages(), "docs/monitoring.md#alerts") {
		if err := resolve(repository(), target); err != nil {
			t.Error(err)
		}
	}
}

func TestTheFilesThatContributingNamesExist(t *testing.T) {
	mention := regexp.MustCompile("`((?:api|config|docs|internal|test)/[\\w./-]*\\w)`")
	for _, match := range mention.FindAllStringSubmatch(read(t, "CONTRIBUTING.md"), -1) {
		if err := resolve(repository(), match[1]); err != nil {
			t.Error(err)
		}
	}
}

func TestOnlyABrokenLinkIsReported(t *testing.T) {
	files := fstest.MapFS{"docs/a.md": {Data: []byte("# What `--cleanup` deletes\n## Steps\n## Steps\n  ```sh\n# comment\n  ```\n")}}
	for text, broken := range map[string]bool{
		"[a](a.md) [b](../docs/a.md#steps-1) [c](#what---cleanup-deletes)": false,
		"[a](https://example.com/b.md) `[b](b.md)`":                        false,
		"```\n[a](b.md)\n```": false,
		"[a](b.md)":           true,
		"[`a`](a.md#steps-2)": true,
		"[a\nb](#comment)":    true,
	} {
		got := slices.ContainsFunc(links("docs/a.md", text), func(target string) bool { return resolve(files, target) != nil })
		if got != broken {
			t.Errorf("%q: broken is %t, want %t", text, got, broken)
		}
	}
}

// links returns the targets of a page's relative links, as paths from the top of the repository.
func links(page, text string) (targets []string) {
	text = regexp.MustCompile("`[^`\n]*`").ReplaceAllString(withoutCodeBlocks(text), "")
	for _, match := range regexp.MustCompile(`\]\(([^)\s]+)\)`).FindAllStringSubmatch(text, -1) {
		switch target := match[1]; {
		case strings.Contains(target, ":"): // A URL.
		case strings.HasPrefix(target, "#"):
			targets = append(targets, page+target)
		default:
			targets = append(targets, path.Join(path.Dir(page), target))
		}
	}
	return targets
}

// resolve returns an error unless the target's file exists, and has the heading that the target names.
func resolve(files fs.FS, target string) error {
	file, anchor, hasAnchor := strings.Cut(target, "#")
	if !hasAnchor {
		_, err := fs.Stat(files, file)
		return err
	}
	text, err := fs.ReadFile(files, file)
	if err != nil {
		return err
	}
	if !slices.Contains(anchors(string(text)), anchor) {
		return fmt.Errorf("%s has no heading for #%s", file, anchor)
	}
	return nil
}

// anchors returns the anchors that GitHub gives a page's headings.
func anchors(text string) (found []string) {
	punctuation, seen := regexp.MustCompile(`[^\pL\pN _-]`), map[string]int{}
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(withoutCodeBlocks(text), -1) {
		anchor := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-")
		if repeats := seen[anchor]; repeats > 0 {
			found = append(found, fmt.Sprintf("%s-%d", anchor, repeats))
		} else {
			found = append(found, anchor)
		}
		seen[anchor]++
	}
	return found
}

func withoutCodeBlocks(text string) string {
	return regexp.MustCompile("(?ms)^ *```.*?^ *```$").ReplaceAllString(text, "")
}

// filesIn lists the files below a folder whose names end in the suffix.
func filesIn(t *testing.T, folder, suffix string) (files []string) {
	t.Helper()
	err := fs.WalkDir(repository(), folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasSuffix(name, suffix) {
			files = append(files, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(repository(), name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
