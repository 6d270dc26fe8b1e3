package api

import (
	"fmt"
	"maps"
	"slices"

	"etude/internal/episode/wire"
	"etude/internal/suggest"
)

// A Layout is what a host says of its robot and cameras at reset.
type Layout struct {
	Family  string
	Arms    []string
	Joints  int
	Cameras []string
	// Frames starts with the base frame.
	Frames        []string
	Height, Width int
	Horizon       int
}

// ParseLayout reads a host's answer to a reset.
func ParseLayout(reply wire.Map) Layout {
	count := func(key string) int { return int(wire.Get[int64](reply, key)) }
	names := func(key string) (list []string) {
		for _, name := range wire.Get[[]any](reply, key) {
			list = append(list, fmt.Sprint(name))
		}
		return list
	}
	return Layout{
		Family: wire.Get[string](reply, "family"), Arms: names("arms"), Joints: count("joints"), Cameras: names("cameras"), Frames: names("frames"),
		Height: count("height"), Width: count("width"), Horizon: count("horizon"),
	}
}

// A Checked call is ready for the host, unless it has a Refusal.
type Checked struct {
	// Given holds the arguments as the program gave them, in the API's order.
	Given []Given
	// Args holds every parameter, each in the one form that hosts read.
	Args wire.Map
	// Refusal is the answer for the program in place of the host's.
	Refusal wire.Map
}

// Given is an argument that a program gave.
type Given struct {
	Name  string
	Value any
}

// Check binds a call's arguments as Python would, then checks each.
func (l Layout) Check(name string, args []any, kwargs wire.Map) Checked {
	index := slices.IndexFunc(Calls, func(c Call) bool { return c.Name == name && c.serves(l.Family) })
	if index < 0 {
		return Checked{Refusal: raise("TypeError", suggest.Unknown("call", name, l.Names()))}
	}
	call := Calls[index]
	given, err := call.bind(args, kwargs)
	if err != nil {
		return Checked{Refusal: raise("TypeError", fmt.Sprintf("%s(): %v", name, err))}
	}
	checked := Checked{Args: wire.Map{}}
	for _, p := range call.Params {
		value, isGiven := given[p.Name]
		if isGiven {
			checked.Given = append(checked.Given, Given{p.Name, value})
		} else {
			value = p.Default
		}
		if value != nil || !p.Optional || p.Default != nil {
			value, err = p.check(l, value)
		}
		if err != nil && checked.Refusal == nil {
			checked.Refusal = call.refuse(fmt.Sprintf("%s: %v", p.Name, err))
		}
		checked.Args[p.Name] = value
	}
	return checked
}

func (c Call) bind(args []any, kwargs wire.Map) (wire.Map, error) {
	var names []string
	positional := 0
	for _, p := range c.Params {
		names = append(names, p.Name)
		if !p.KeywordOnly {
			positional++
		}
	}
	if len(args) > positional {
		return nil, fmt.Errorf("takes at most %d arguments without a name, not %d", positional, len(args))
	}
	given := wire.Map{}
	for i, value := range args {
		given[names[i]] = value
	}
	for _, name := range slices.Sorted(maps.Keys(kwargs)) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("%s", suggest.Unknown("argument", name, names))
		}
		if _, twice := given[name]; twice {
			return nil, fmt.Errorf("%s is given twice", name)
		}
		given[name] = kwargs[name]
	}
	for _, p := range c.Params {
		if _, isGiven := given[p.Name]; !isGiven && !p.Optional {
			return nil, fmt.Errorf("%s is missing", p.Name)
		}
	}
	return given, nil
}

func (c Call) refuse(message string) wire.Map {
	if !c.Fails {
		return raise("ValueError", message)
	}
	return wire.Map{"result": wire.Map{
		wire.TypeKey: c.Returns, "ok": false,
		"error": wire.Map{wire.TypeKey: "ApiError", "code": invalidRequest, "message": message},
	}}
}

const invalidRequest = "invalid_request"

func raise(exception, message string) wire.Map {
	return wire.Map{"raise": exception, "message": message}
}
