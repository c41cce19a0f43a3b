package get

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/preview"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
	"github.com/espalier-k8s/espalier/internal/propagate"
)

// printer prints items in the format that -o selects.
type printer struct {
	out *terminal.Stream
	// objects is nil for a table.
	objects printers.ResourcePrinter
	// wide, showOrigin and showKind add to a table. showKind puts the kind before each name.
	wide, showOrigin, showKind bool
	table                      *terminal.Table
}

func newPrinter(out *terminal.Stream, flags *genericclioptions.PrintFlags, showOrigin bool) (*printer, error) {
	p := &printer{out: out, showOrigin: showOrigin, wide: *flags.OutputFormat == "wide"}
	if p.wide || *flags.OutputFormat == "" && *flags.TemplatePrinterFlags.TemplateArgument == "" {
		return p, nil
	}
	if showOrigin {
		return nil, errors.New("--show-origin adds a column to the table, so leave out -o; an object's labels hold the same")
	}
	var err error
	switch strings.ToLower(*flags.OutputFormat) {
	case "yaml":
		p.objects = escaping(&printers.YAMLPrinter{}, flags)
	case "kyaml":
		p.objects = escaping(&printers.KYAMLPrinter{}, flags)
	default:
		p.objects, err = flags.ToPrinter()
	}
	return p, err
}

// escaping passes escaped JSON to one of kubectl's YAML printers, which otherwise fail on control characters.
func escaping(yaml printers.ResourcePrinter, flags *genericclioptions.PrintFlags) printers.ResourcePrinter {
	escaped := printers.ResourcePrinterFunc(func(object runtime.Object, out io.Writer) error {
		text, err := terminal.JSONForYAML(object)
		if err != nil {
			return err
		}
		return yaml.PrintObj(&runtime.Unknown{Raw: text}, out)
	})
	if flags.JSONYamlPrintFlags.ShowManagedFields {
		return escaped
	}
	return &printers.OmitManagedFieldsPrinter{Delegate: escaped}
}

// WantsTable reports whether the printer needs table rows instead of whole objects.
func (p *printer) WantsTable() bool { return p.objects == nil }

// PrintList prints a table for each kind, or one List that holds the objects.
func (p *printer) PrintList(listings []*listing) error {
	if p.WantsTable() {
		return p.printTables(listings)
	}
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion("v1")
	list.SetKind("List")
	for _, l := range listings {
		list.Items = append(list.Items, cmdutil.Map(l.items, func(i item) unstructured.Unstructured { return *i.Object })...)
	}
	return p.objects.PrintObj(list, p.out)
}

// printTables leaves out the kinds that have no objects, unless the user asked for the list of only one kind.
func (p *printer) printTables(listings []*listing) error {
	var sources []*lister
	rows := map[propagate.Kind][]item{}
	for _, l := range listings {
		p.showKind = p.showKind || l.Kind != listings[0].Kind
		if len(rows[l.Kind]) == 0 && (len(l.items) > 0 || len(listings) == 1 && l.name == "") {
			sources = append(sources, l.lister)
		}
		rows[l.Kind] = append(rows[l.Kind], l.items...)
	}
	for i, source := range sources {
		if p.table = nil; i > 0 {
			p.out.Linef("")
		}
		if err := p.PrintEach(source, rows[source.Kind]...); err != nil {
			return err
		}
	}
	return nil
}

// PrintEach adds rows to the table, or prints each object by itself.
func (p *printer) PrintEach(source *lister, items ...item) error {
	if !p.WantsTable() {
		for _, item := range items {
			if err := p.objects.PrintObj(item.Object, p.out); err != nil {
				return err
			}
		}
		return nil
	}
	columns := source.Columns()
	if p.table == nil {
		names := cmdutil.Map(columns, func(column metav1.TableColumnDefinition) string { return strings.ToUpper(column.Name) })
		p.table = p.out.Table(p.row(columns, "NAMESPACE", names, "ORIGIN")...)
	}
	name := slices.IndexFunc(columns, func(column metav1.TableColumnDefinition) bool { return column.Format == "name" })
	for _, item := range items {
		cells := slices.Clone(item.Cells)
		if p.showKind && name >= 0 && name < len(cells) {
			cells[name] = strings.ToLower(source.Kind.GroupKind().String()) + "/" + cells[name]
		}
		origin := cmp.Or(preview.Source(propagate.OriginOf(source.Kind, item.Object.GetLabels())), "<own>")
		p.table.Row(p.row(columns, item.Object.GetNamespace(), cells, origin)...)
	}
	return p.table.Flush()
}

func (p *printer) row(columns []metav1.TableColumnDefinition, namespace string, cells []string, origin string) []string {
	row := []string{namespace}
	for i, cell := range cells {
		if i < len(columns) && (p.wide || columns[i].Priority == 0) {
			row = append(row, cell)
		}
	}
	if p.showOrigin {
		row = append(row, origin)
	}
	return row
}
