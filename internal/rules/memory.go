package rules

import "sync"

// memory keeps what is slow to work out. It starts afresh once the sizes of its values pass its limit.
type memory[V any] struct {
	limit int

	mu     sync.Mutex
	values map[string]V
	size   int
}

func (m *memory[V]) get(key string) (value V, known bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, known = m.values[key]
	return value, known
}

func (m *memory[V]) put(key string, value V, size int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.size += size; m.values == nil || m.size > m.limit {
		m.values, m.size = map[string]V{}, size
	}
	m.values[key] = value
}
