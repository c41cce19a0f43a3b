package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

// offered maps each thing that users can depend on to what must stay true of it, such as its type; that may be empty.
// Whatever can grow, such as the choices of a field, has an entry for each member, so that an addition changes no entry.
type offered map[string]string

const (
	listHeader = "# What the release offered, written by make capture-offered. make verify fails if a line no longer holds.\n"
	separator  = " = "
)

// readOffered lists what the checkout in the working directory offers.
func readOffered() (offered, error) {
	o := offered{}
	o.addManagerFlags()
	o.addPlugin()
	return o, errors.Join(o.addCRDs(os.DirFS(crdDir)), o.addGoNames(apiPackage), o.addChartValues(valuesSchema), o.addMetrics(os.DirFS(managerDir)))
}

func list(out io.Writer) error {
	o, err := readOffered()
	if err != nil {
		return err
	}
	text := []string{listHeader}
	for _, name := range slices.Sorted(maps.Keys(o)) {
		text = append(text, strings.TrimSuffix(name+separator+o[name], separator)+"\n")
	}
	_, err = io.WriteString(out, strings.Join(text, ""))
	return err
}

func check(lists []string) error {
	o, err := readOffered()
	if err != nil {
		return err
	}
	for _, path := range lists {
		text, readErr := os.ReadFile(path)
		err = errors.Join(err, readErr, o.covers(path, string(text)))
	}
	return err
}

// covers returns an error that names each line of a list that no longer holds.
func (o offered) covers(path, list string) error {
	var broken []string
	for i, line := range strings.Split(list, "\n") {
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		name, was, _ := strings.Cut(line, separator)
		if is, found := o[name]; !found {
			broken = append(broken, fmt.Sprintf("%s:%d: %s: no longer offered", path, i+1, name))
		} else if is != was {
			broken = append(broken, fmt.Sprintf("%s:%d: %s: changed from [%s] to [%s]", path, i+1, name, was, is))
		}
	}
	if len(broken) == 0 {
		return nil
	}
	return fmt.Errorf("users of a release depend on these:\n%s\n"+
		"Put each back as it was, and run make generate. To rename one, add the new name and keep the old one working", strings.Join(broken, "\n"))
}
