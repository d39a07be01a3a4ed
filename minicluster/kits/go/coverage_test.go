package minicluster

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// schema is a part of the binary's own description of /v1.
type schema struct {
	Const        string
	Enum         []string
	OneOf, AnyOf []schema
	Items        *schema
	Properties   map[string]schema
}

// names are all the strings that it allows.
func (s schema) names() []string {
	names := append([]string{s.Const}, s.Enum...)
	for _, choice := range append(s.OneOf, s.AnyOf...) {
		names = append(names, choice.names()...)
	}
	return names
}

func TestTheKitHasAllOfV1(t *testing.T) {
	cluster := Start(t)
	response, err := cluster.http.Get(cluster.Monitor + "v1/openapi.json")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var description struct {
		Paths      map[string]any
		Components struct{ Schemas map[string]schema }
	}
	equal(t, json.NewDecoder(response.Body).Decode(&description), nil)
	schemas := description.Components.Schemas

	names := schemas["EventQuery"].Properties["kinds"].Items.names()
	for _, name := range []string{"TrapAction", "Step", "DiskOp", "FileKind", "NodeState"} {
		names = append(names, schemas[name].names()...)
	}
	for name, field := range schemas["TrapSpec"].Properties {
		// Functions put together the names that have a colon.
		simple := slices.DeleteFunc(field.names(), func(it string) bool { return strings.Contains(it, ":") })
		names = append(append(names, name), simple...)
	}
	for path := range description.Paths {
		names = append(names, strings.TrimSuffix(filepath.Base(path), "openapi.json"))
	}
	equal(t, len(names) > 200, true)
	sources := readSources(t)
	equal(t, slices.DeleteFunc(names, func(name string) bool {
		return name == "" || strings.Contains(sources, `"`+name+`"`)
	}), []string{})

	delete(schemas["Status"].Properties, "next_event")
	for name, value := range map[string]any{
		"EventRecord": Event{}, "TabletRecord": Tablet{}, "Status": Status{}, "NodeStatus": NodeStatus{},
		"TableStatus": TableStatus{}, "TabletStatus": TabletStatus{}, "LogStatus": LogStatus{},
		"LinkStatus": LinkStatus{}, "TransactionInfo": Transaction{}, "SessionStatus": Session{},
	} {
		unread := schemas[name].Properties
		equal(t, reflect.TypeOf(value).NumField(), len(unread))
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			delete(unread, strings.ToLower(field.Name))
			delete(unread, field.Tag.Get("json"))
		}
		equal(t, unread, map[string]schema{})
	}
}

func readSources(t *testing.T) (sources string) {
	files, _ := filepath.Glob("*.go")
	for _, file := range files {
		if !strings.HasSuffix(file, "_test.go") {
			source, err := os.ReadFile(file)
			equal(t, err, nil)
			sources += string(source)
		}
	}
	return sources
}
