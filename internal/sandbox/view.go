package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
)

// system is what every command sees of the machine. The rest of /etc can hold
// secrets.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64",
	"/etc/alternatives", "/etc/ld.so.cache",
	"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf",
	"/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/pki/ca-trust", "/etc/ca-certificates",
}

// scratch lists the private folders that a command can write.
var scratch = []string{"/tmp", "/dev/shm"}

// A layer is one of bubblewrap's operations on the path that ends its args.
type layer []string

func (l layer) target() string { return l[len(l)-1] }

// viewArgs builds the file system that a command sees.
func viewArgs(spec Spec) ([]string, error) {
	layers := []layer{{"--proc", "/proc"}, {"--dev", "/dev"}}
	for _, dir := range scratch {
		layers = append(layers, layer{"--perms", "1777", "--tmpfs", dir})
	}
	var mounts []Mount
	for _, path := range system {
		if link, err := os.Readlink(path); err == nil && filepath.Dir(path) == "/" {
			layers = append(layers, layer{"--symlink", link, path})
		} else if _, err := os.Stat(path); err == nil {
			mounts = append(mounts, Mount{Source: path, Target: path})
		}
	}
	hidden := existing(spec.Hide)
	readOnly := []string{"--remount-ro", "/dev", "--remount-ro", "/"}
	for _, m := range append(mounts, spec.Mounts...) {
		source, err := filepath.EvalSymlinks(m.Source)
		if err != nil {
			return nil, err
		}
		// Left to itself, bubblewrap makes a mount's parents private to their owner.
		layers = append(layers, layer{"--perms", "0755", "--dir", filepath.Dir(m.Target)})
		if m.Writable {
			layers = append(layers, layer{"--bind", source, m.Target})
		} else {
			layers = append(layers, layer{"--ro-bind", source, m.Target})
		}
		for _, inside := range outermostUnder(source, hidden) {
			target := filepath.Join(m.Target, inside)
			if info, err := os.Stat(filepath.Join(source, inside)); err == nil && info.IsDir() {
				layers = append(layers, layer{"--tmpfs", target})
				readOnly = append(readOnly, "--remount-ro", target)
			} else {
				layers = append(layers, layer{"--ro-bind", os.DevNull, target})
			}
		}
	}
	// Parents come before what is mounted inside them.
	slices.SortStableFunc(layers, func(a, b layer) int { return cmp.Compare(len(a.target()), len(b.target())) })
	return append(slices.Concat(layers...), readOnly...), nil
}

// existing resolves the links in paths, and drops those that lead nowhere.
func existing(paths []string) []string {
	var resolved []string
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			resolved = append(resolved, target)
		}
	}
	slices.Sort(resolved)
	return resolved
}

// outermostUnder returns, relative to root, the sorted paths that lie under it
// and under no other of them.
func outermostUnder(root string, paths []string) []string {
	var found []string
	for _, path := range paths {
		if !Contains(root, path) {
			continue
		}
		inside, _ := filepath.Rel(root, path)
		if !slices.ContainsFunc(found, func(outer string) bool { return Contains(outer, inside) }) {
			found = append(found, inside)
		}
	}
	return found
}

// Contains reports whether path is dir or lies under it, going by names alone.
func Contains(dir, path string) bool {
	inside, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(inside)
}
