package main

import (
	"bytes"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func (o offered) addCRDs(dir fs.FS) error {
	crds, err := readCRDs(dir)
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if !version.Served {
				continue
			}
			kind := "API " + version.Name + " " + crd.Spec.Names.Kind
			o[kind] = crd.Name + ", " + string(crd.Spec.Scope)
			for _, name := range crd.Spec.Names.ShortNames {
				o[kind+" short name "+name] = ""
			}
			parts := version.Schema.OpenAPIV3Schema.Properties
			for _, f := range slices.Concat(fieldsBelow("spec", parts["spec"]), fieldsBelow("status", parts["status"])) {
				o.addField(kind+" "+f.path, f)
			}
		}
	}
	return err
}

func (o offered) addField(name string, f field) {
	o[name] = typeName(f.schema)
	if !f.required {
		o[name+" may be omitted"] = ""
	}
	if f.schema.Default != nil {
		o[name+" default"] = string(f.schema.Default.Raw)
	}
	for _, choice := range f.schema.Enum {
		o[name+" choice "+string(choice.Raw)] = ""
	}
}

// addGoNames reads the compiler's export data, which has the value of each constant however the source spells it.
func (o offered) addGoNames(dir string) error {
	var stderr bytes.Buffer
	cmd := exec.Command("go", "list", "-export", "-f", "{{.ImportPath}} {{.Export}}", dir)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("compiling %s: %w\n%s", dir, err, &stderr)
	}
	path, file, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", func(string) (io.ReadCloser, error) { return os.Open(file) }).Import(path)
	if err != nil {
		return err
	}
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			o.addGoName("Go "+pkg.Name()+"."+name, object)
		}
	}
	return nil
}

func (o offered) addGoName(name string, object types.Object) {
	spell := func(t types.Type) string {
		return types.TypeString(withoutParameterNames(t), types.RelativeTo(object.Pkg()))
	}
	switch object := object.(type) {
	case *types.Const:
		o[name] = "const " + spell(object.Type()) + " " + object.Val().ExactString()
	case *types.TypeName:
		o[name] = "type " + spell(object.Type().Underlying())
		if structure, isStruct := object.Type().Underlying().(*types.Struct); isStruct {
			o[name] = "type struct"
			for member := range structure.Fields() {
				if member.Exported() {
					o[name+"."+member.Name()] = spell(member.Type())
				}
			}
		}
		// Promoted methods are left out, since they change with the version of Kubernetes' libraries.
		for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
			if method.Obj().Exported() && len(method.Index()) == 1 {
				o[name+"."+method.Obj().Name()] = spell(method.Type())
			}
		}
	default:
		o[name] = spell(object.Type())
	}
}

// withoutParameterNames drops the part of a function's type that no caller can depend on.
func withoutParameterNames(t types.Type) types.Type {
	signature, isFunc := t.(*types.Signature)
	if !isFunc {
		return t
	}
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var all []*types.Var
		for v := range tuple.Variables() {
			all = append(all, types.NewParam(token.NoPos, nil, "", v.Type()))
		}
		return types.NewTuple(all...)
	}
	return types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()), signature.Variadic())
}
