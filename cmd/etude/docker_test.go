package main

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/pflag"
)

const (
	standInImage = "robodojo:standin"
	// rootsMark stands for root's ownership of a folder, which a test cannot arrange.
	rootsMark = "owned-by-root"
)

// A dockerd stands in for docker's daemon. Its containers are its own children, so
// they outlive their client and etude. Each sees the image, with links for mounts.
type dockerd struct {
	dir, image string
	env        []string

	mu         sync.Mutex
	containers map[string]*container
}

type container struct {
	cmd  *exec.Cmd
	done chan struct{}
}

func startDockerd(dir, image string, env []string) (stop func()) {
	d := &dockerd{dir: dir, image: image, env: env, containers: map[string]*container{}}
	folder := must(os.Open(dir))
	listener := must(net.Listen("unix", fmt.Sprintf("/proc/self/fd/%d/socket", folder.Fd())))
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go d.answer(conn)
		}
	}()
	return func() {
		_, _ = listener.Close(), folder.Close()
		d.mu.Lock()
		defer d.mu.Unlock()
		for name := range d.containers {
			d.remove(name)
		}
	}
}

func (d *dockerd) answer(conn net.Conn) {
	defer conn.Close()
	var request struct {
		Args []string
		Env  map[string]string
	}
	err := json.NewDecoder(conn).Decode(&request)
	if err == nil {
		err = d.do(heedless{conn}, request.Args, request.Env)
	}
	code := 0
	if exited, is := errors.AsType[*exec.ExitError](err); is {
		code = exited.ExitCode()
	} else if err != nil {
		code = 125
		fmt.Fprintln(conn, "docker:", err)
	}
	fmt.Fprintf(conn, "\x00%d\n", code)
}

// heedless lets a container go on printing when its client is gone.
type heedless struct{ io.Writer }

func (h heedless) Write(p []byte) (int, error) {
	_, _ = h.Writer.Write(p)
	return len(p), nil
}

func (d *dockerd) do(out io.Writer, args []string, env map[string]string) error {
	if args[0] == "run" {
		return d.run(out, args[1:], env)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	last := args[len(args)-1]
	_, stuck := os.Stat(filepath.Join(d.dir, "stuck"))
	switch command := strings.Join(args[:len(args)-1], " "); {
	case command == "image inspect --format={{.Id}} --" && last == standInImage:
		fmt.Fprintln(out, "sha256:0123456789abcdef0123456789abcdef")
	case command == "rm --force" && d.containers[last] != nil && stuck == nil:
		return errors.New("could not kill the container")
	case command == "rm --force" && d.containers[last] != nil:
		d.remove(last)
	case command == "ps --all --quiet":
		for name := range d.containers {
			if last == "--filter=name=^"+name+"$" || last == "--no-trunc" {
				fmt.Fprintln(out, name)
			}
		}
	default:
		return fmt.Errorf("no such command or object: %q", args)
	}
	return nil
}

func (d *dockerd) remove(name string) {
	c := d.containers[name]
	select {
	case <-c.done:
	default:
		_ = syscall.Kill(-c.cmd.Process.Pid, syscall.SIGKILL)
		<-c.done
	}
	delete(d.containers, name)
}

func (d *dockerd) run(out io.Writer, args []string, given map[string]string) error {
	flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	flags.SetInterspersed(false)
	name, gpus, network := flags.String("name", "", ""), flags.String("gpus", "", ""), flags.String("network", "", "")
	entrypoint, mounts, passed := flags.String("entrypoint", "", ""), flags.StringArray("mount", nil, ""), flags.StringArray("env", nil, "")
	_, _, _ = flags.String("pull", "", ""), flags.String("ipc", "", ""), flags.Bool("rm", false, "")
	if err := flags.Parse(args); err != nil || flags.Arg(0) != standInImage {
		return fmt.Errorf("no such flag or image: %q", args)
	}
	root := must(os.MkdirTemp(d.dir, "root"))
	checkout := filepath.Join(root, "workspace/RoboDojo")
	if err := os.CopyFS(checkout, os.DirFS(d.image)); err != nil {
		return err
	}
	writable, err := mount(root, *mounts)
	if err != nil {
		return err
	} else if _, absent := os.Stat(filepath.Join(d.dir, "full")); absent == nil && *entrypoint == "chown" {
		return errors.New("no space left on device")
	} else if *entrypoint == "chown" {
		return chown(root, flags.Args()[1:])
	} else if *network != "host" {
		return errors.New("the stand-in has no network of its own, and could not reach loopback from one")
	}
	c := &container{exec.Command(flags.Arg(1), flags.Args()[2:]...), make(chan struct{})}
	c.cmd.Dir, c.cmd.Stdout, c.cmd.Stderr, c.cmd.SysProcAttr = checkout, out, out, &syscall.SysProcAttr{Setpgid: true}
	c.cmd.Env = append([]string{"HOME=" + root + "/root", "NVIDIA_VISIBLE_DEVICES=" + strings.TrimPrefix(*gpus, "device=")}, d.env...)
	for _, variable := range *passed {
		c.cmd.Env = append(c.cmd.Env, variable+"="+given[variable])
	}
	for _, dir := range writable {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, rootsMark), nil, 0o644))
	}
	if err = errors.Join(err, d.start(*name, c)); err != nil {
		return err
	}
	defer close(c.done)
	return c.cmd.Wait()
}

func (d *dockerd) start(name string, c *container) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.containers[name] != nil {
		return fmt.Errorf("the name %s is in use", name)
	}
	d.containers[name] = c
	return c.cmd.Start()
}

func mount(root string, mounts []string) (writable []string, err error) {
	for _, text := range mounts {
		fields := map[string]string{}
		for _, field := range must(csv.NewReader(strings.NewReader(text)).Read()) {
			key, value, _ := strings.Cut(field, "=")
			fields[key] = value
		}
		source, target := fields["source"], filepath.Join(root, fields["target"])
		_, missing := os.Stat(source)
		err = errors.Join(err, missing, os.MkdirAll(filepath.Dir(target), 0o755), os.Symlink(source, target))
		if _, readonly := fields["readonly"]; !readonly {
			writable = append(writable, source)
		}
	}
	return writable, err
}

// chown runs the real one, and takes root's marks from the folder that it was given.
func chown(root string, args []string) error {
	for i, arg := range args {
		if at := strings.IndexByte(arg, '/'); at >= 0 {
			args[i] = arg[:at] + root + arg[at:] + "/"
		}
	}
	return errors.Join(exec.Command("chown", args...).Run(), filepath.WalkDir(args[len(args)-1], func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == rootsMark && args[0] == "--recursive" {
			return os.Remove(path)
		}
		return err
	}))
}
