/** What a colour means. `base.css` says which colour it is. */
export type Tone = "neutral" | "good" | "info" | "warning" | "danger";
