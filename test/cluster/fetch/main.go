// Command fetch gets the local cluster's programs ahead of the tests, which would hide its progress
// and count it against their time limit.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/espalier-k8s/espalier/test/cluster"
)

func main() {
	dir, err := cluster.Binaries(context.Background(), os.Stderr)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println("Testing against", dir)
}
