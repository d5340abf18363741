/** Values by key, where a key is dropped with its last value. */
export class Groups<Key, Value> extends Map<Key, Set<Value>> {
  put(key: Key, value: Value, present: boolean): void {
    const group = this.get(key) ?? new Set();
    if (present) group.add(value);
    else group.delete(value);
    if (group.size > 0) this.set(key, group);
    else this.delete(key);
  }

  of(key: Key): Value[] {
    return [...(this.get(key) ?? [])];
  }
}
