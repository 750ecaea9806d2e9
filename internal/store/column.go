package store

import (
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

// column is one value for each row of a statement that writes many. It travels as an array.
type column struct {
	values    any
	arrayType string
}

func each[R, T any](rows []R, get func(R) T) pgtype.FlatArray[T] {
	values := make([]T, len(rows))
	for i, row := range rows {
		values[i] = get(row)
	}
	return values
}

func texts[R any](rows []R, get func(R) string) column { return column{each(rows, get), "text[]"} }

func booleans[R any](rows []R, get func(R) bool) column { return column{each(rows, get), "boolean[]"} }

func integers[R any, T int | *int | int64](rows []R, get func(R) T) column {
	return column{each(rows, get), "bigint[]"}
}

// binaries stores nil as null.
func binaries[R any](rows []R, get func(R) []byte) column { return column{each(rows, get), "bytea[]"} }

// documents takes JSON text, and stores nil as null.
func documents[R any](rows []R, get func(R) []byte) column { return column{each(rows, get), "json[]"} }

// times stores the zero time as null.
func times[R any](rows []R, get func(R) time.Time) column {
	return column{each(rows, func(row R) pgtype.Timestamptz {
		t := get(row)
		return pgtype.Timestamptz{Time: t, Valid: !t.IsZero()}
	}), "timestamptz[]"}
}
