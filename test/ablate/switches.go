package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"regexp"
	"slices"
	"strings"
)

// switchesSource joins the package. With no clause switched off, it reports those that decide something.
const switchesSource = `package %s

import (
	"fmt"
	"os"
	"strconv"
	"sync"
)

var (
	ablatedID, ablatesNone = strconv.Atoi(os.Getenv("ABLATE"))
	ablateReported         sync.Map
)

func ablated[T ~bool](id int, off, value T) T {
	if ablatesNone == nil && id == ablatedID {
		return off
	}
	if ablatesNone != nil && value != off {
		if _, isReported := ablateReported.LoadOrStore(id, true); !isReported {
			fmt.Fprintf(os.Stderr, "<decided %%d>\n", id)
		}
	}
	return value
}
`

var decidedLine = regexp.MustCompile(`<decided (\d+)>`)

// clause is a condition, an operand of && or ||, or a step such as best = prefer(best, ...).
type clause struct {
	position token.Position
	text     string
}

type insertion struct {
	offset int
	text   string
}

// rewriter wraps each clause of one file in a call that can switch it off.
type rewriter struct {
	positions  *token.FileSet
	clauses    []clause
	insertions []insertion
}

// addSwitches returns a file's source with switches, and appends the file's clauses to those given.
func addSwitches(path string, clauses []clause) (string, []clause, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return "", nil, err
	}
	r := &rewriter{positions: token.NewFileSet(), clauses: clauses}
	file, err := parser.ParseFile(r.positions, path, source, parser.ParseComments)
	if err != nil {
		return "", nil, err
	}
	ast.Inspect(file, r.visit)

	slices.SortStableFunc(r.insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	var rewritten strings.Builder
	copied := 0
	for _, each := range r.insertions {
		rewritten.Write(source[copied:each.offset])
		rewritten.WriteString(each.text)
		copied = each.offset
	}
	rewritten.Write(source[copied:])
	return rewritten.String(), r.clauses, nil
}

func (r *rewriter) visit(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.FuncDecl:
		// Only a benchmark can miss a shortcut.
		return !strings.Contains(node.Doc.Text(), "It only saves time.")
	case *ast.IfStmt:
		r.condition(node.Cond, false)
	case *ast.SwitchStmt:
		if node.Tag == nil {
			for _, each := range node.Body.List {
				for _, condition := range each.(*ast.CaseClause).List {
					r.condition(condition, false)
				}
			}
		}
	case *ast.BinaryExpr:
		if isLogical(node) {
			r.condition(node.X, node.Op == token.LAND)
			r.condition(node.Y, node.Op == token.LAND)
		}
	case *ast.BlockStmt:
		for _, statement := range node.List {
			r.step(statement)
		}
	}
	return true
}

func isLogical(expression ast.Expr) bool {
	binary, isBinary := ast.Unparen(expression).(*ast.BinaryExpr)
	return isBinary && (binary.Op == token.LAND || binary.Op == token.LOR)
}

// condition leaves out a check of an error, which is no rule, and a chain of operands, each of which has a switch.
func (r *rewriter) condition(expression ast.Expr, off bool) {
	text := types.ExprString(expression)
	if isLogical(expression) || text == "err != nil" {
		return
	}
	r.wrap(expression, fmt.Sprintf("ablated(%d, %t, ", len(r.clauses), off), ")", text)
}

// step gives a switch to a call for its effect, and to an assignment that narrows its own variable.
func (r *rewriter) step(statement ast.Stmt) {
	var call *ast.CallExpr
	switch statement := statement.(type) {
	case *ast.ExprStmt:
		call, _ = statement.X.(*ast.CallExpr)
	case *ast.AssignStmt:
		call, _ = statement.Rhs[0].(*ast.CallExpr)
		if statement.Tok != token.ASSIGN || call == nil || len(call.Args) == 0 {
			return
		}
		isOwnVariable := types.ExprString(call.Args[0]) == types.ExprString(statement.Lhs[0])
		if !isOwnVariable || types.ExprString(call.Fun) == "append" {
			return
		}
	}
	if call == nil {
		return
	}
	// A missing lock shows only by chance.
	if name := types.ExprString(call.Fun); name != "panic" && !strings.HasSuffix(strings.ToLower(name), "lock") {
		r.wrap(statement, fmt.Sprintf("if ablated(%d, false, true) { ", len(r.clauses)), " }", types.ExprString(call))
	}
}

func (r *rewriter) wrap(node ast.Node, before, after, text string) {
	start, end := r.positions.Position(node.Pos()), r.positions.Position(node.End())
	r.clauses = append(r.clauses, clause{start, text})
	r.insertions = append(r.insertions, insertion{start.Offset, before}, insertion{end.Offset, after})
}
