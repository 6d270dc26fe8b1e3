package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"

	"etude/internal/config"
	"etude/internal/episode"
	"etude/internal/readout"
	"etude/internal/task"
	"etude/internal/temp"
	"etude/internal/xpolicy"
)

func serveCommand(p *progress) *cobra.Command {
	cmd := &cobra.Command{
		Use: "serve POLICY --port PORT", Short: "Serve a policy to an XPolicyLab client, a real robot's included", Args: cobra.ExactArgs(1),
	}
	// Only the client knows how long an episode is, so time has no limit but each act's.
	s, limits, flags := &xpolicy.Server{}, episode.Limits{Wall: math.MaxInt64 / 2}, cmd.Flags()
	port := flags.Uint16("port", 0, "where to listen; 0 takes a free port")
	host := flags.String("host", "127.0.0.1", "the address to listen on; whoever can reach it may use the policy")
	joints := flags.String("joint-limits", "", "radians, as in -3.1..2.6,0..3.6: for all joints, for each of an arm's, or for each of both arms'")
	flags.Float64Var(&s.Bounds.Step, "max-step", 0, "the most radians that one action may turn a joint or a hand")
	flags.Float64Var(&s.Bounds.Move, "max-move", 0, "the most metres that one action may move a hand (default: the number in --max-step)")
	flags.DurationVar(&s.Patience, "act-timeout", xpolicy.DefaultPatience, "how long one act may take")
	flags.DurationVar(&limits.CPU, "cpu", 0, "the CPU time that one episode may take (default: any)")
	flags.IntVar(&limits.MemoryMB, "memory-mb", episode.DefaultLimits.MemoryMB, "the memory that one episode may take")
	addOverrides(cmd, "packages", "sandbox")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if !flags.Changed("port") {
			return task.Misusef("--port: name the port that the client will connect to, or 0 for any free one")
		}
		// A bound that is mistyped must not pass for none.
		for name, value := range map[string]float64{
			"max-step": s.Bounds.Step, "max-move": s.Bounds.Move, "act-timeout": s.Patience.Seconds(), "cpu": limits.CPU.Seconds(), "memory-mb": float64(limits.MemoryMB),
		} {
			if usable := value > 0 && value < 1e9; flags.Changed(name) && !usable {
				return task.Misusef("--%s: want more than 0 and less than 1e9, not %s", name, flags.Lookup(name).Value)
			}
		}
		if flags.Changed("joint-limits") {
			if s.Bounds.Joints, err = xpolicy.ParseRanges(*joints); err != nil {
				return task.Misusef("--joint-limits: %v", err)
			}
		}
		if *host == "" { // as from an unset variable, and Go would take it for every address
			return task.Misusef("--host: name an address, such as 127.0.0.1, or 0.0.0.0 for all")
		}
		c := config.Default()
		c.Program, c.Limits = args[0], limits
		c.SetBy("program", "serve")
		applyOverrides(cmd, c)
		if err := loadPolicy(cmd.Context(), p, c, s); err != nil {
			return err
		}
		listener, err := net.Listen("tcp", net.JoinHostPort(strings.Trim(*host, "[]"), strconv.Itoa(int(*port))))
		if err != nil {
			return task.Misusef("%v; name another --port or --host", err)
		}
		return serve(cmd.Context(), p, s, args[0], listener)
	}
	return cmd
}

// loadPolicy gives the server a copy, so that a file saved halfway never moves a robot.
func loadPolicy(ctx context.Context, p *progress, c *config.Config, s *xpolicy.Server) error {
	files, err := c.PlanPolicy()
	if err != nil {
		return err
	}
	dir, err := temp.Mkdir("serve")
	if err != nil {
		return err
	}
	s.Program.Dir = filepath.Join(dir, "program")
	if err := files.WriteFolder(s.Program.Dir); err != nil {
		return err
	}
	setup, err := benchmarkSetup(ctx, p, c, dir)
	s.Player = setup.Player
	return err
}

func serve(ctx context.Context, p *progress, s *xpolicy.Server, name string, listener net.Listener) error {
	p.Say(fmt.Sprintf("Serving %s at ws://%s until Ctrl-C", name, listener.Addr()))
	if address, _ := listener.Addr().(*net.TCPAddr); !address.IP.IsLoopback() {
		p.Say("warning: the protocol has no login and no encryption, so anyone who can reach that address can use the policy")
	}
	if !s.Player.Sandbox.Sealed() {
		p.Say("warning: the policy is UNSEALED: it can reach your files and your network")
	}
	narrate(ctx, p, s)
	var checking sync.WaitGroup
	defer checking.Wait()
	checking.Go(func() {
		policy, err := s.Player.Policy(ctx, s.Program)
		if err != nil {
			return // the first episode will say why
		}
		policy.Patience = s.Patience
		policy.AwaitImport()
		if trace, fault := policy.End(); fault.Cause != "" && ctx.Err() == nil {
			p.Quote(fmt.Sprintf("%swarning: %s cannot be imported (%s), so every episode will hold still", trace.Traceback, name, fault.Cause))
		}
	})
	if err := s.Serve(ctx, listener); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// narrate gives each episode a line when it ends, or as soon as it fails.
func narrate(ctx context.Context, p *progress, s *xpolicy.Server) {
	var count atomic.Int64
	label := func(e *xpolicy.Episode) string {
		if e.Tag == nil {
			e.Tag = count.Add(1)
		}
		return fmt.Sprintf("episode %d, env %d", e.Tag, e.Env)
	}
	s.Printed = func(e *xpolicy.Episode, text string) {
		lead := label(e) + " | "
		p.Quote(lead + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+lead))
	}
	s.Failed = func(e *xpolicy.Episode) {
		what, why := string(e.Fault.Outcome), e.Fault.Cause
		if e.Err != nil {
			what, why = "error", e.Err.Error()
		}
		p.Quote(fmt.Sprintf("%s%s: %s after %s (%s); holding still until the next reset",
			e.Trace.Traceback, label(e), what, readout.Count(e.Actions, "action"), readout.Line(why)))
	}
	s.Ended = func(e *xpolicy.Episode) {
		if e.Actions > 0 && e.Fault.Cause == "" && (e.Err == nil || errors.Is(e.Err, context.Cause(ctx))) {
			p.Say(fmt.Sprintf("%s: ended after %s", label(e), readout.Count(e.Actions, "action")))
		}
	}
	s.Refused = func(err error) { p.Say("refused a request: " + err.Error()) }
}
