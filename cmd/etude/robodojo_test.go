package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/rogpeppe/go-internal/testscript"
)

// TestRoboDojo plays against stand-ins for RoboDojo and docker. The scripts in
// either/ run once for each way to launch.
func TestRoboDojo(t *testing.T) {
	for _, suite := range [][2]string{{"either", "native"}, {"either", "docker"}, {".", "native"}} {
		t.Run(strings.Trim(suite[0]+"-"+suite[1], ".-"), func(t *testing.T) {
			runScripts(t, filepath.Join("testdata/robodojo", suite[0]), func(env *testscript.Env) { installStandIns(env, suite[1]) })
		})
	}
}

// installStandIns makes $DOJO a checkout, and puts the stand-in first on PATH as docker.
// The script gets locks of its own, and a cache that shares only the Pythons.
func installStandIns(env *testscript.Env, launch string) {
	work, image := env.WorkDir, must(filepath.Abs("testdata/robodojo/standin"))
	checkout, python := filepath.Join(work, `Robo Dojo, "é"`), env.Getenv("ETUDE_PYTHON")
	err := os.CopyFS(checkout, os.DirFS(image))
	for _, dir := range []string{"cache", "locks", "docker", "assets"} {
		err = errors.Join(err, os.Mkdir(filepath.Join(work, dir), 0o755))
	}
	for set := range 3 {
		shelf := filepath.Join(work, "assets/Eval_Layout/RoboDojo/arx_x5", fmt.Sprint(set))
		err = errors.Join(err, os.MkdirAll(shelf, 0o755))
		for name, count := range map[string]int{"deposit_coin": 51, "stack_bowls": 26, "stack_bowls_random": 26} {
			for i := range count {
				layout := fmt.Appendf(nil, `{"x": %d.0e-2, "y": %d.0e-2}`, (7*i+3*set)%50-25, (3*i+set)%20-15)
				err = errors.Join(err, os.WriteFile(fmt.Sprintf("%s/%s_%d.json", shelf, name, i), layout, 0o644))
			}
		}
	}
	client := "#!/bin/sh\nexec " + shellquote.Join(python, "-IS", image+"/docker.py") + ` "$@"` + "\n"
	must(0, errors.Join(err, os.MkdirAll(checkout+"/XPolicyLab/policy", 0o755), os.Symlink(work+"/assets", checkout+"/Assets"),
		os.Symlink(filepath.Join(env.Getenv("ETUDE_CACHE"), env.Getenv("ABI")), filepath.Join(work, "cache", env.Getenv("ABI"))),
		os.WriteFile(work+"/docker/docker", []byte(client), 0o755)))

	packages := env.Getenv("PROGRAM_PACKAGES") + ":" + must(filepath.Abs("../../.tools/python"))
	simulator := []string{"PATH=" + env.Getenv("PATH"), "ETUDE_PYTHON=" + python, "OPENBLAS_NUM_THREADS=1", "PYTHONPATH=" + packages}
	env.Defer(startDockerd(work+"/docker", image, simulator))
	env.Vars = append(env.Vars, simulator...)
	for name, value := range map[string]string{
		"DOJO": checkout, "LAUNCH": launch, "ETUDE_CACHE": work + "/cache", "ETUDE_LOCKS": work + "/locks",
		"STANDIN_DOCKER": work + "/docker", "PATH": work + "/docker:" + env.Getenv("PATH"),
	} {
		env.Setenv(name, value)
	}
}

// dojo has four uses:
//
//	dojo section KEY:VALUE...  writes etude.yaml: the section robodojo, and then the file rest.yaml
//	dojo quirks KEY=VALUE...   says what goes wrong in the stand-in, and empties its journal
//	dojo awaits N TEXT FILE    waits, without starting a process, until the file has the text N times
//	dojo cleared               wants nothing left of any launch
func dojo(ts *testscript.TestScript, args []string) {
	switch args[0] {
	case "section":
		keys := append(args[1:], fmt.Sprintf("checkout: '%s'", ts.Getenv("DOJO")))
		if ts.Getenv("LAUNCH") == "docker" {
			keys = append(keys, "image: "+standInImage)
		}
		rest, _ := os.ReadFile(ts.MkAbs("rest.yaml"))
		ts.Check(os.WriteFile(ts.MkAbs("etude.yaml"), fmt.Appendf(nil, "robodojo:\n  %s\n%s", strings.Join(keys, "\n  "), rest), 0o644))
	case "quirks":
		quirks := map[string]string{"journal": ts.MkAbs("journal")}
		for _, quirk := range args[1:] {
			key, value, _ := strings.Cut(quirk, "=")
			quirks[key] = value
		}
		ts.Check(errors.Join(os.WriteFile(ts.MkAbs("assets/quirks.json"), must(json.Marshal(quirks)), 0o644), os.WriteFile(quirks["journal"], nil, 0o644)))
	case "awaits":
		await(ts, args[2], func() bool {
			data, _ := os.ReadFile(ts.MkAbs(args[3]))
			return fmt.Sprint(strings.Count(string(data), args[2])) == args[1]
		})
	case "cleared":
		prints(ts, []string{"", `docker ps --all --quiet --no-trunc
			find "$DOJO" cache/gpu -name '*ckpt_name=*' -o -name launch.json -o -name ` + rootsMark + `
			for lock in locks/*; do flock --nonblock "$lock" true; done`})
		for _, hung := range regexp.MustCompile(`hanging (\d+)`).FindAllStringSubmatch(ts.ReadFile("journal"), -1) {
			if alive(hung[1]) {
				ts.Fatalf("the simulator, process %s, lives on", hung[1])
			}
		}
	default:
		ts.Fatalf("dojo has no %s", args[0])
	}
}
