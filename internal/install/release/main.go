// Command release builds the archives and their checksums. Run it from the root of the repository:
//
//	go run ./internal/install/release -version v1.2.3
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/mod/semver"
)

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

// documents go into each archive, beside the binary.
var documents = []string{"README.md", "SKILL.md", "docs"}

func main() {
	log.SetFlags(0)
	version := flag.String("version", "", "what kafka-lag --version will show, such as v1.2.3")
	targets := flag.String("targets", allTargets, "comma-separated OS/ARCH")
	out := flag.String("out", "dist", "folder for the archives")
	flag.Parse()
	if err := release(*version, strings.Split(*targets, ","), *out); err != nil {
		log.Fatal("release: ", err)
	}
}

func release(version string, targets []string, out string) error {
	if !semver.IsValid(version) {
		return errors.New("give a -version such as v1.2.3")
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var checksums bytes.Buffer
	for _, target := range targets {
		name, archive, err := pack(version, target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(archive), name)
		log.Print(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), checksums.Bytes(), 0o644)
}

// pack gives an archive that unpacks into one folder of its own name.
func pack(version, target string) (name string, archive []byte, err error) {
	system, arch, found := strings.Cut(target, "/")
	if !found {
		return "", nil, errors.New("a target is OS/ARCH, such as linux/amd64")
	}
	program, extension, write := "kafka-lag", ".tar.gz", writeTar
	if system == "windows" {
		program, extension, write = "kafka-lag.exe", ".zip", writeZip
	}
	files, err := readAll(documents)
	if err != nil {
		return "", nil, fmt.Errorf("%w; run this from the root of the repository", err)
	}
	binary, err := build(version, system, arch)
	if err != nil {
		return "", nil, err
	}
	name = fmt.Sprintf("kafka-lag_%s_%s_%s", version, system, arch)
	var b bytes.Buffer
	err = write(&b, name, append(files, file{program, 0o755, binary}))
	return name + extension, b.Bytes(), err
}

// build makes a static binary that holds no path of the machine that built it.
func build(version, system, arch string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "kafka-lag-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	binary := filepath.Join(scratch, "kafka-lag")
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w -X main.release="+version, "-o", binary, "./cmd/kafka-lag")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}
