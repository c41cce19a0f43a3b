package get

import (
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/espalier-k8s/espalier/internal/cli/cmdutil"
	"github.com/espalier-k8s/espalier/internal/cli/terminal"
)

// printer prints items in the format that -o selects.
type printer struct {
	out *terminal.Stream
	// objects is nil for a table.
	objects printers.ResourcePrinter
	wide    bool
	table   *terminal.Table
}

func newPrinter(out *terminal.Stream, flags *genericclioptions.PrintFlags) (*printer, error) {
	p := &printer{out: out, wide: *flags.OutputFormat == "wide"}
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

// PrintList prints a table, or one List that holds the objects.
func (p *printer) PrintList(columns []metav1.TableColumnDefinition, items []item) error {
	if p.WantsTable() {
		return p.PrintEach(columns, items...)
	}
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion("v1")
	list.SetKind("List")
	list.Items = cmdutil.Map(items, func(i item) unstructured.Unstructured { return *i.Object })
	return p.objects.PrintObj(list, p.out)
}

// PrintEach adds rows to the table, or prints each object by itself.
func (p *printer) PrintEach(columns []metav1.TableColumnDefinition, items ...item) error {
	if !p.WantsTable() {
		for _, item := range items {
			if err := p.objects.PrintObj(item.Object, p.out); err != nil {
				return err
			}
		}
		return nil
	}
	if p.table == nil {
		names := cmdutil.Map(columns, func(column metav1.TableColumnDefinition) string { return strings.ToUpper(column.Name) })
		p.table = p.out.Table(p.row(columns, "NAMESPACE", names)...)
	}
	for _, item := range items {
		p.table.Row(p.row(columns, item.Object.GetNamespace(), item.Cells)...)
	}
	return p.table.Flush()
}

func (p *printer) row(columns []metav1.TableColumnDefinition, namespace string, cells []string) []string {
	row := []string{namespace}
	for i, cell := range cells {
		if i < len(columns) && (p.wide || columns[i].Priority == 0) {
			row = append(row, cell)
		}
	}
	return row
}
