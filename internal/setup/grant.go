package setup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"etude/internal/task"
)

// Grant returns the Program environment with more packages and what they need,
// and the installed version of each that was named. The cache keeps the versions
// that a list first got. A list that cannot be met is a Misuse.
func (p Python) Grant(ctx context.Context, packages []string, say func(string)) (Environment, map[string]string, error) {
	return p.extend(ctx, Program, requirements(Program), packages, say)
}

// Equip is Grant for a host. With packages, which may be simulators, nothing is
// pinned but what they pin.
func (p Python) Equip(ctx context.Context, packages []string, say func(string)) (Environment, map[string]string, error) {
	return p.extend(ctx, Gym, []string{"gymnasium", "msgpack", "numpy", "opencv-python-headless"}, packages, say)
}

func (p Python) extend(ctx context.Context, side Side, base, packages []string, say func(string)) (Environment, map[string]string, error) {
	if len(packages) == 0 {
		env, err := p.Install(ctx, side, say)
		return env, nil, err
	}
	check := CheckRequirementForm
	if side == Program {
		check = CheckRequirement
	}
	var wanted []string
	for _, text := range packages {
		if err := check(text); err != nil {
			return Environment{}, nil, err
		}
		wanted = append(wanted, strings.ReplaceAll(text, " ", ""))
	}
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)

	env, err := p.Locate(side)
	if err != nil {
		return env, nil, err
	}
	// The base comes first, so that it is that which pip misses if its index is down.
	all := slices.Concat(base, wanted)
	env.Packages = filepath.Join(filepath.Dir(env.Packages), side.folder(all))
	err = env.build(ctx, side, func(dir string) error {
		say(fmt.Sprintf("Installing %s with %s in %s, once", side.packages(), strings.Join(wanted, " "), env.Packages))
		if err := p.pipInstall(ctx, dir, all); err != nil {
			return p.blame(base, wanted, err)
		} else if side != Program {
			return nil
		}
		return refuseSimulators(dir, wanted)
	})
	if err != nil {
		return env, nil, err
	}
	versions, err := installedVersions(env.Packages, wanted)
	return env, versions, err
}

var (
	pipMissing  = regexp.MustCompile(`No matching distribution found for (\S+)`)
	pipConflict = regexp.MustCompile(`(?i)resolution-?(impossible|too-?deep)`)
)

// blame turns pip's error into a Misuse if the fault is in what was wanted.
func (p Python) blame(pins, wanted []string, err error) error {
	said := err.Error()
	if missing := pipMissing.FindStringSubmatch(said); missing != nil && !slices.Contains(pins, missing[1]) {
		what := missing[1]
		if !slices.ContainsFunc(wanted, func(w string) bool { return packageName(w) == packageName(what) }) {
			what += ", needed by " + suspects(wanted, said) + ","
		}
		return task.Misusef("found no wheel of %s for Python %s; check its name and version", what, p.Version)
	}
	if pipConflict.MatchString(said) {
		return task.Misusef("cannot install %s: no versions with wheels agree with each other and with %s; change the bounds, or leave a package out",
			suspects(wanted, said), strings.Join(pins, " "))
	}
	return err
}

// suspects lists the requirements that pip's words name, or else all of them.
func suspects(wanted []string, said string) string {
	words := strings.Fields(said)
	named := slices.DeleteFunc(slices.Clone(wanted), func(w string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return packageName(word) == packageName(w) })
	})
	if len(named) == 0 {
		named = wanted
	}
	return strings.Join(named, " and ")
}

// refuseSimulators catches one that came as a dependency, or under another package's name.
func refuseSimulators(dir string, wanted []string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name, _, _ := strings.Cut(entry.Name(), "-"); simulator.MatchString(packageName(name)) {
			return task.Misusef("installing %s brings in %s, and programs may not read a simulator's success check; leave out what needs it",
				strings.Join(wanted, " and "), name)
		}
	}
	return err
}

func installedVersions(dir string, wanted []string) (map[string]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, &task.HostFailure{Err: err}
	}
	versions := map[string]string{}
	for _, entry := range entries {
		release, isRecord := strings.CutSuffix(entry.Name(), ".dist-info")
		name, version, _ := strings.Cut(release, "-")
		if name = packageName(name); isRecord && slices.ContainsFunc(wanted, func(w string) bool { return packageName(w) == name }) {
			versions[name] = version
		}
	}
	return versions, nil
}
