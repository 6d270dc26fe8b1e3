package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"
)

func validate(t *testing.T, schema *jsonschema.Resolved, text []byte) error {
	var value any
	if err := yaml.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}
	return schema.Validate(value)
}

func resolved(t *testing.T) *jsonschema.Resolved {
	schema, err := Schema([]string{"claude", "external", "tune"}).Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// paths lists every key in a schema, each as the keys that lead to it.
func paths(schema *jsonschema.Schema, above ...string) (all [][]string) {
	for _, form := range schema.AnyOf {
		all = append(all, paths(form, above...)...)
	}
	for name, inner := range schema.Properties {
		path := append(slices.Clone(above), name)
		all = append(append(all, path), paths(inner, path...)...)
	}
	return all
}

func TestTheSchemaTakesWhatTheReaderTakes(t *testing.T) {
	schema := resolved(t)
	keys := paths(schema.Schema())
	if !slices.ContainsFunc(keys, func(path []string) bool { return strings.Join(path, ".") == "roles.coach.prices.input" }) {
		t.Fatalf("the schema has only %v", keys)
	}
	for _, path := range keys {
		key := strings.Join(path, ".")
		namesAgent := key == "agent" || strings.HasSuffix(key, ".kind") || len(path) == 2 && path[0] == "roles" && path[1] != "tuner"
		for _, value := range append(Choices(key), "null", "tune", "1h30m", "true", "-2", "0", "3", "0.5", "[a, 1]", "[[a]]", "{unknown: 1}") {
			text := []byte(strings.Join(path, ": {") + ": " + value + strings.Repeat("}", len(path)-1))
			var document yaml.Node
			if err := yaml.Unmarshal(text, &document); err != nil {
				t.Fatal(err)
			}
			c := Default()
			read := c.decode(document.Content[0], reflect.ValueOf(c).Elem(), "") == nil && c.checkChoices() == nil
			switch {
			case path[0] == "cases" && value == "-2": // the schema does not look into a list of cases
				continue
			case namesAgent: // which the commands check
				read = read && (value == "tune" || value == "null")
			}
			if err := validate(t, schema, text); read != (err == nil) {
				t.Errorf("%s: read is %t, and the schema says %v", text, read, err)
			}
		}
	}
}

func TestTheExamplesFitTheSchema(t *testing.T) {
	files, _ := filepath.Glob("../../examples/*/*.yaml")
	if len(files) == 0 {
		t.Fatal("found no examples")
	}
	schema := resolved(t)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err == nil {
			err = validate(t, schema, text)
		}
		if err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}
