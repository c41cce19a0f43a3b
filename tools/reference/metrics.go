package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// metric is one of the manager's own metrics.
type metric struct {
	name, kind, help string
	labels           []string
}

// readMetrics reads the source, since a manager registers its metrics only once it has a cluster.
// A test holds the page to what a running one exposes.
func readMetrics(source fs.FS) ([]metric, error) {
	var metrics []metric
	err := fs.WalkDir(source, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(source, path)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		found, err := metricsIn(file)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		metrics = append(metrics, found...)
		return nil
	})
	return metrics, err
}

func writeMetrics(p *page, source fs.FS) error {
	metrics, err := readMetrics(source)
	var rows [][]string
	for _, m := range metrics {
		rows = append(rows, []string{code(m.name), m.kind, code(m.labels...), prose(m.help)})
	}
	slices.SortFunc(rows, slices.Compare)
	p.block("# Metrics")
	p.block("Each replica serves these at `/metrics`, beside those of Go, client-go and controller-runtime.\n" +
		"[Monitoring](../tasks/operate/monitoring.md) has the alerts, the dashboard and the values of the labels.")
	p.table([]string{"Metric", "Type", "Labels", "Meaning"}, rows)
	return err
}

func metricsIn(file *ast.File) (metrics []metric, err error) {
	constructor := regexp.MustCompile(`^prometheus\.New(Counter|Gauge|Histogram|Summary|Desc)(Vec|Func)?$`)
	for node := range ast.Preorder(file) {
		call, isCall := node.(*ast.CallExpr)
		if !isCall {
			continue
		}
		parts := constructor.FindStringSubmatch(types.ExprString(call.Fun))
		if parts == nil {
			continue
		}
		kind, name, help := strings.ToLower(parts[1]), literalField(call.Args[0], "Name"), literalField(call.Args[0], "Help")
		var labels []string
		switch {
		case kind == "desc":
			// A description has no type, and our collectors report gauges.
			kind, name, help = "gauge", strings.Join(literals(call.Args[0]), ""), strings.Join(literals(call.Args[1]), "")
			labels = literals(definition(file, call.Args[2]))
		case parts[2] == "Vec":
			labels = literals(definition(file, call.Args[1]))
		}
		if name == "" || help == "" {
			return nil, fmt.Errorf("give %s its name and help as string literals", parts[0])
		}
		metrics = append(metrics, metric{name: name, kind: kind, help: help, labels: labels})
	}
	return metrics, nil
}

// definition returns what a variable was last given before its use, and any other expression as it is.
func definition(file *ast.File, use ast.Expr) ast.Expr {
	value := use
	for node := range ast.Preorder(file) {
		if set, isSet := node.(*ast.AssignStmt); isSet && set.Pos() < use.Pos() && types.ExprString(set.Lhs[0]) == types.ExprString(use) {
			value = set.Rhs[0]
		}
	}
	return value
}

func literalField(options ast.Expr, key string) string {
	for node := range ast.Preorder(options) {
		if field, isField := node.(*ast.KeyValueExpr); isField && types.ExprString(field.Key) == key {
			return strings.Join(literals(field.Value), "")
		}
	}
	return ""
}

// literals lists the strings that an expression spells out.
func literals(expression ast.Expr) (texts []string) {
	for node := range ast.Preorder(expression) {
		if literal, isLiteral := node.(*ast.BasicLit); isLiteral && literal.Kind == token.STRING {
			text, _ := strconv.Unquote(literal.Value) // The parser has checked it.
			texts = append(texts, text)
		}
	}
	return texts
}
