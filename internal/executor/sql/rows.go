package sql

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/yesonce/yesonce/internal/action"
	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/executor"
	"github.com/yesonce/yesonce/internal/tool/placeholder"
)

// read runs a preview or a check. Its transaction is read-only, and is never committed.
func (s *session) read(ctx context.Context, q *query, explain bool) executor.Outcome {
	var output executor.Capture
	err := s.begin(ctx, "READ ONLY")
	switch {
	case err != nil:
	case explain:
		err = s.explain(ctx, q, &output)
	default:
		var tag pgconn.CommandTag
		if tag, err = s.run(ctx, q, &output); err == nil && q.limits.rows != noLimit && tag.RowsAffected() > q.limits.rows {
			err = refusedWrite(fmt.Sprintf("it returned %d rows, and max_rows is %d", tag.RowsAffected(), q.limits.rows))
		}
	}
	if err == nil {
		out := output.Outcome(ctx, false)
		out.Verdict = action.SendSucceeded
		return out
	}
	if isTransient(err) {
		return s.failure(ctx, action.SendTryAgain, "The query failed", err)
	}
	return s.failure(ctx, action.SendNotApplied, "The query failed", err)
}

func (s *session) explain(ctx context.Context, q *query, output *executor.Capture) error {
	// After a list of options, no word of the statement can be read as one more.
	rows, err := s.start(ctx, "EXPLAIN (ANALYZE false) "+q.text, q.params)
	if err != nil {
		return err
	}
	for rows.NextRow() {
		_, _ = fmt.Fprintf(output, "%s\n", rows.Values()[0])
	}
	_, err = rows.Close()
	return err
}

// start sends a statement by the extended protocol, in which the server itself refuses a second one.
// Values travel as text in both directions, so no number is rounded.
func (s *session) start(ctx context.Context, sql string, params []placeholder.Param) (*pgconn.ResultReader, error) {
	_, values, err := s.prepare(ctx, sql, params)
	if err != nil {
		return nil, err
	}
	return s.conn.ExecPrepared(ctx, "", values, nil, nil), nil
}

// prepare has the server parse a statement, and returns the types of its parameters and their values as text.
func (s *session) prepare(ctx context.Context, sql string, params []placeholder.Param) (types []uint32, values [][]byte, err error) {
	described, err := s.conn.Prepare(ctx, "", sql, nil)
	if err != nil {
		return nil, nil, err
	}
	if len(described.ParamOIDs) != len(params) {
		return nil, nil, refusedWrite(fmt.Sprintf("it takes %d parameters, but is given %d", len(described.ParamOIDs), len(params)))
	}
	values = make([][]byte, len(params))
	for i, param := range params {
		values[i] = encodeParam(param, described.ParamOIDs[i])
	}
	return described.ParamOIDs, values, nil
}

// encodeParam writes a JSON value as the text of the type that the statement expects. NULL is nil.
func encodeParam(param placeholder.Param, oid uint32) []byte {
	kind := exactjson.Kind(param.JSON)
	switch {
	case kind == exactjson.Null:
		return nil
	case param.Typed && (oid == pgtype.JSONOID || oid == pgtype.JSONBOID):
		return param.JSON
	case kind == exactjson.Array && !slices.Contains([]uint32{pgtype.JSONOID, pgtype.JSONBOID, pgtype.TextOID, pgtype.VarcharOID}, oid):
		return encodeArray(param.JSON, oid)
	case slices.Contains([]uint32{pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID}, oid):
		if whole, ok := exactjson.Int64(param.JSON); ok { // Postgres reads neither 1.0 nor 1e2 as an integer
			return strconv.AppendInt(nil, whole, 10)
		}
	}
	return append([]byte{}, exactjson.Text(param.JSON)...)
}

var (
	arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	elementTypes = map[uint32]uint32{
		pgtype.Int2ArrayOID: pgtype.Int2OID, pgtype.Int4ArrayOID: pgtype.Int4OID, pgtype.Int8ArrayOID: pgtype.Int8OID,
		pgtype.JSONArrayOID: pgtype.JSONOID, pgtype.JSONBArrayOID: pgtype.JSONBOID,
	}
)

func encodeArray(array []byte, oid uint32) []byte {
	elements, _ := exactjson.Elements(array) // valid, like all arguments
	texts := make([]string, len(elements))
	for i, element := range elements {
		switch exactjson.Kind(element) {
		case exactjson.Null:
			texts[i] = "NULL"
		case exactjson.Array:
			texts[i] = string(encodeArray(element, oid))
		default:
			text := encodeParam(placeholder.Param{JSON: element, Typed: true}, elementTypes[oid])
			texts[i] = `"` + arrayEscapes.Replace(string(text)) + `"`
		}
	}
	return []byte("{" + strings.Join(texts, ",") + "}")
}

// run executes the statement and writes its rows as a JSON array of objects.
func (s *session) run(ctx context.Context, q *query, output *executor.Capture) (pgconn.CommandTag, error) {
	rows, err := s.start(ctx, q.text, q.params)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	_, _ = output.Write([]byte("["))
	var row []exactjson.Member
	for separator := ""; rows.NextRow(); separator = "," {
		fields := rows.FieldDescriptions()
		if row == nil {
			row = namedAfter(fields)
		}
		for i, value := range rows.Values() {
			row[i].Value = columnJSON(value, fields[i].DataTypeOID)
		}
		_, _ = fmt.Fprintf(output, "%s%s", separator, exactjson.ObjectOf(row))
	}
	_, _ = output.Write([]byte("]"))
	return rows.Close()
}

// namedAfter returns a member for each column, numbering repeats since JSON keys must be unique.
func namedAfter(fields []pgconn.FieldDescription) []exactjson.Member {
	members, taken := make([]exactjson.Member, len(fields)), map[string]bool{}
	for i, field := range fields {
		name := field.Name
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s_%d", field.Name, n)
		}
		members[i].Name, taken[name] = name, true
	}
	return members
}

func columnJSON(text []byte, oid uint32) []byte {
	if text == nil {
		return []byte("null")
	}
	switch oid {
	case pgtype.BoolOID:
		return strconv.AppendBool(nil, string(text) == "t")
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.NumericOID, pgtype.Float4OID, pgtype.Float8OID,
		pgtype.JSONOID, pgtype.JSONBOID:
		if json.Valid(text) { // NaN and Infinity are not
			return text
		}
	}
	return exactjson.Quote(string(text))
}
