package cluster

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

const ownerEnding = "ESPALIER_TEST_OWNER_ENDING"

// ownSandbox plays a test binary that has a server running, and ends badly.
func ownSandbox(t *testing.T, ending string) {
	box, err := newSandbox()
	if err != nil {
		t.Fatal(err)
	}
	// The server shares this process's stdout, so the pipe reaches its end only when both have gone.
	server := exec.Command("sleep", "600")
	server.Stdout = os.Stdout
	box.adopt(server)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	fmt.Println(box.dir)
	switch ending {
	case "panic":
		panic("on purpose")
	case "interrupt":
		err = syscall.Kill(os.Getpid(), syscall.SIGINT)
	case "kill":
		err = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	t.Fatal(err, <-time.After(time.Minute))
}

func TestNothingOutlivesItsOwner(t *testing.T) {
	if ending := os.Getenv(ownerEnding); ending != "" {
		ownSandbox(t, ending)
	}
	for _, ending := range []string{"panic", "interrupt", "kill"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			output, input, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer output.Close()
			owner := exec.Command(os.Args[0], "-test.run=^TestNothingOutlivesItsOwner$")
			owner.Env, owner.Stdout = append(os.Environ(), ownerEnding+"="+ending), input
			if err := owner.Run(); err == nil {
				t.Fatal("the owner ended well")
			}
			deadline := time.Now().Add(time.Minute)
			if err := errors.Join(input.Close(), output.SetReadDeadline(deadline)); err != nil {
				t.Fatal(err)
			}
			dir, err := bufio.NewReader(output).ReadString('\n')
			if err != nil || !strings.Contains(dir, "espalier-") {
				t.Fatalf("the owner printed %q, %v", dir, err)
			}
			if _, err := io.ReadAll(output); err != nil {
				t.Fatalf("the server is still running: %v", err)
			}
			for dir = strings.TrimSpace(dir); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
				if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) {
					return
				}
			}
			t.Fatalf("%s is still there", dir)
		})
	}
}
