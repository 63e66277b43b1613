const PATHS = {
  plus: "M8 3v10M3 8h10",
  open: "M8 10.5V2.5M5 5.5l3-3 3 3M2.5 10v3.5h11V10",
  close: "M4 4l8 8M12 4l-8 8",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zv12M8 5h5M8 8h6M8 11h5",
};

export function IconButton({ icon, label, onClick }: { icon: keyof typeof PATHS; label: string; onClick(): void }) {
  return (
    <button type="button" class="icon" aria-label={label} title={label} onClick={onClick}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={PATHS[icon]} />
      </svg>
    </button>
  );
}
