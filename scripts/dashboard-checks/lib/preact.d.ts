// The server serves htm's standalone build of Preact at this path.
export * from 'htm/preact';
export * from 'preact/hooks';
