package parity

import (
	"cmp"
	"slices"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/espalier-k8s/espalier/test/e2e"
)

// evaluator runs CEL on one request. It does not check types: the API server does, in every end-to-end test.
type evaluator struct {
	t     *testing.T
	env   *cel.Env
	input map[string]any
}

func newEvaluator(t *testing.T, r request, variables []admissionv1.Variable) evaluator {
	t.Helper()
	env, err := cel.NewEnv(append(noRights(), cel.OptionalTypes(), ext.Strings())...)
	e2e.Must(t, err)
	e := evaluator{t: t, env: env, input: map[string]any{
		"object": content(r.after), "oldObject": content(r.before), "authorizer": keys{},
		"namespaceObject": content(toUnstructured(t, r.namespace)),
		"request": map[string]any{
			"operation": string(r.operation()), "userInfo": keys{"username": r.user},
			"name": cmp.Or(r.after, r.before).GetName(), "namespace": r.namespace.Name,
			"kind":     keys{"group": r.kind.Group, "kind": r.kind.Name},
			"resource": keys{"group": r.kind.Group, "resource": r.kind.Resource},
		},
	}}
	for _, variable := range variables {
		// A variable that fails is an error value, which matters only to an expression that needs it.
		e.input["variables."+variable.Name] = e.evaluate(variable.Expression)
	}
	return e
}

func content(object *unstructured.Unstructured) any {
	if object == nil {
		return types.NullValue
	}
	return object.Object
}

// noRights declares the part of Kubernetes' authorizer library that the chart uses, for a user who is no operator.
func noRights() (functions []cel.EnvOption) {
	for _, step := range []string{"group", "resource", "name", "check"} {
		functions = append(functions, cel.Function(step, cel.MemberOverload(step, []*cel.Type{cel.DynType, cel.StringType}, cel.DynType,
			cel.BinaryBinding(func(question, _ ref.Val) ref.Val { return question }))))
	}
	return append(functions, cel.Function("allowed", cel.MemberOverload("allowed", []*cel.Type{cel.DynType}, cel.BoolType,
		cel.UnaryBinding(func(ref.Val) ref.Val { return types.False }))))
}

func (e evaluator) evaluate(expression string) ref.Val {
	e.t.Helper()
	syntax, issues := e.env.Parse(expression)
	e2e.Must(e.t, issues.Err())
	program, err := e.env.Program(syntax)
	e2e.Must(e.t, err)
	value, _, err := program.Eval(e.input)
	if err != nil {
		return types.WrapErr(err)
	}
	return value
}

// holds fails the test if the expression has no answer.
func (e evaluator) holds(expression string) bool {
	e.t.Helper()
	value := e.evaluate(expression)
	answer, isBool := value.(types.Bool)
	if !isBool {
		e.t.Fatalf("%s gives %v", expression, value)
	}
	return bool(answer)
}

func (e evaluator) meets(conditions []admissionv1.MatchCondition) bool {
	e.t.Helper()
	return !slices.ContainsFunc(conditions, func(c admissionv1.MatchCondition) bool { return !e.holds(c.Expression) })
}
