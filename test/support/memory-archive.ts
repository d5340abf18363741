import { Archive } from '../../activities/archive/archive.ts';

export function memoryArchive(files = new Map<string, Buffer>()) {
  return new Archive({
    get: async (key) => files.get(key),
    put: async (key, data) => void files.set(key, data),
    create: async (key, data) => !files.has(key) && !!files.set(key, data),
    delete: async (key) => void files.delete(key),
    deleteFolder: async (folder) => {
      for (const key of files.keys()) if (key.startsWith(`${folder}/`)) files.delete(key);
    },
    list: async (prefix, { after = '', limit } = {}) =>
      [...files.keys()]
        .filter((key) => key.startsWith(prefix) && !key.includes('/', prefix.length) && key > after)
        .sort()
        .slice(0, limit),
  });
}
