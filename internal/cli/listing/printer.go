package listing

import (
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

// Printer prints items as -o asks.
type Printer struct {
	out *terminal.Stream
	// objects is nil for a table.
	objects printers.ResourcePrinter
	wide    bool
	table   *terminal.Table
}

// NewPrinter fails on a format that it does not know.
func NewPrinter(out *terminal.Stream, flags *genericclioptions.PrintFlags) (*Printer, error) {
	p := &Printer{out: out, wide: *flags.OutputFormat == "wide"}
	if p.wide || *flags.OutputFormat == "" && *flags.TemplatePrinterFlags.TemplateArgument == "" {
		return p, nil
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

// escaping hands JSON to one of kubectl's YAML printers, which fail on the control characters in their own.
func escaping(printer printers.ResourcePrinter, flags *genericclioptions.PrintFlags) printers.ResourcePrinter {
	escaped := printers.ResourcePrinterFunc(func(object runtime.Object, out io.Writer) error {
		text, err := terminal.JSONForYAML(object)
		if err != nil {
			return err
		}
		return printer.PrintObj(&runtime.Unknown{Raw: text}, out)
	})
	if flags.JSONYamlPrintFlags.ShowManagedFields {
		return escaped
	}
	return &printers.OmitManagedFieldsPrinter{Delegate: escaped}
}

// WantsTable reports whether the items must be rows.
func (p *Printer) WantsTable() bool { return p.objects == nil }

// PrintList prints a table, or one List that holds the objects.
func (p *Printer) PrintList(columns []metav1.TableColumnDefinition, items []Item) error {
	if p.WantsTable() {
		return p.PrintEach(columns, items...)
	}
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion("v1")
	list.SetKind("List")
	for _, item := range items {
		list.Items = append(list.Items, *item.Object)
	}
	return p.objects.PrintObj(list, p.out)
}

// PrintEach adds rows to the table, or prints each object by itself.
func (p *Printer) PrintEach(columns []metav1.TableColumnDefinition, items ...Item) error {
	if !p.WantsTable() {
		for _, item := range items {
			if err := p.objects.PrintObj(item.Object, p.out); err != nil {
				return err
			}
		}
		return nil
	}
	if p.table == nil {
		var names []string
		for _, column := range columns {
			names = append(names, strings.ToUpper(column.Name))
		}
		p.table = p.out.Table(p.row(columns, "NAMESPACE", names)...)
	}
	for _, item := range items {
		p.table.Row(p.row(columns, item.Object.GetNamespace(), item.Cells)...)
	}
	return p.table.Flush()
}

func (p *Printer) row(columns []metav1.TableColumnDefinition, namespace string, cells []string) []string {
	row := []string{namespace}
	for i, cell := range cells {
		if i < len(columns) && (p.wide || columns[i].Priority == 0) {
			row = append(row, cell)
		}
	}
	return row
}
